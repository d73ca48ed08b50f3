helve: 1
description: Read the address, website, opening hours and other tags of an OpenStreetMap object through Nominatim
examples:
  - look up an OSM node, way or relation by id
  - phone number and opening times of this place
  - bounding box of a city or region
category: maps
domain: nominatim.openstreetmap.org
operation_effect: read
args:
  id: { type: str, required: true, positional: true, pattern: '^[NWR][0-9]{1,15}$', description: "N, W or R and a number, as `nominatim search` and `overpass nearby` give" }
  lang: { type: str, default: en, pattern: "^[a-z]{2,3}(-[A-Za-z]{2,4})?$", description: "The language of names, such as en or pt-BR" }
columns: [id, address, kind, latitude, longitude, website, phone, opening_hours]
pipeline:
  - fetch:
      url: https://nominatim.openstreetmap.org/lookup
      params:
        osm_ids: ${{ args.id }}
        extratags: 1
        accept-language: ${{ args.lang }}
        format: jsonv2
    retry: 2
    # The public server allows one request a second.
    backoff: 2000
  - assert: { condition: data.length !== 0, code: not_found, message: "Nominatim has no place ${{ args.id }}" }
  - map:
      id: ${{ args.id }}
      name: ${{ item.name || null }}
      address: ${{ item.display_name }}
      kind: ${{ item.category }}=${{ item.type }}
      latitude: ${{ Number(item.lat) }}
      longitude: ${{ Number(item.lon) }}
      url: https://www.openstreetmap.org/${{ item.osm_type }}/${{ item.osm_id }}
      # South, west, north and east, the order that Overpass takes.
      bbox: ${{ [0, 2, 1, 3].map(i => Number(item.boundingbox[i])) }}
      website: ${{ item.extratags?.website ?? item.extratags?.['contact:website'] }}
      phone: ${{ item.extratags?.phone ?? item.extratags?.['contact:phone'] }}
      opening_hours: ${{ item.extratags?.opening_hours }}
      tags: ${{ item.extratags }}
expect:
  required: [address, latitude, longitude]
