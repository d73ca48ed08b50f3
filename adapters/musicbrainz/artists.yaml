helve: 1
description: Search MusicBrainz for bands and musicians by name
examples:
  - where is this band from and when did it form
  - get the MBID of a singer
  - tell apart two artists with the same name
category: media
domain: musicbrainz.org
operation_effect: read
args:
  query: { type: str, required: true, positional: true, minLength: 1, maxLength: 1000, description: The artist's name }
  limit: { type: int, default: 10, minimum: 1, maximum: 100, description: The most artists }
columns: [id, name, type, country, begin, note]
pipeline:
  - fetch:
      url: https://musicbrainz.org/ws/2/artist
      params:
        query: ${{ args.query }}
        # Reads the query as plain text, not as Lucene syntax.
        dismax: true
        limit: ${{ args.limit }}
        fmt: json
    retry: 2
  - select: artists
  - limit: ${{ args.limit }}
  - map:
      id: ${{ item.id }}
      name: ${{ item.name }}
      type: ${{ item?.type }}
      country: ${{ item?.country }}
      begin: ${{ item['life-span']?.begin }}
      end: ${{ item['life-span']?.end }}
      note: ${{ item?.disambiguation }}
      url: https://musicbrainz.org/artist/${{ item.id }}
expect:
  required: [id, name]
