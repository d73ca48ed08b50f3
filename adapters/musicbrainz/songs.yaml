helve: 1
description: Search MusicBrainz for recordings of a song by title
examples:
  - who sings this track
  - which album is this song on
  - find the length and ISRC of a recording
category: media
domain: musicbrainz.org
operation_effect: read
args:
  title: { type: str, required: true, positional: true, minLength: 1, maxLength: 500, description: "The song's title, or a phrase from it" }
  artist: { type: str, minLength: 1, maxLength: 500, description: Only recordings credited to this name }
  limit: { type: int, default: 10, minimum: 1, maximum: 100, description: The most recordings }
columns: [id, title, artist, album, released, seconds]
pipeline:
  - fetch:
      url: https://musicbrainz.org/ws/2/recording
      params:
        query: |-
          ${{ [['recording', args.title], ['artist', args.artist]].filter(([, text]) => text)
            .map(([field, text]) => field + ':"' + text.replace(/["\\]/g, '\\$&') + '"').join(' AND ') }}
        limit: ${{ args.limit }}
        fmt: json
    retry: 2
  - select: recordings
  - limit: ${{ args.limit }}
  - map:
      id: ${{ item.id }}
      title: ${{ item.title }}
      artist: ${{ item['artist-credit']?.map(credit => (credit.name ?? credit.artist.name) + (credit.joinphrase ?? '')).join('') }}
      artist_id: ${{ item['artist-credit'][0].artist.id }}
      album: ${{ item.releases?.[0].title }}
      released: ${{ item.releases[0].date | default(null) }}
      seconds: "${{ item.length ? Math.round(item.length / 1000) : null }}"
      isrc: ${{ item.isrcs?.[0] }}
      url: https://musicbrainz.org/recording/${{ item.id }}
expect:
  required: [id, title, artist]
