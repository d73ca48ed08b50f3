helve: 1
description: Geocode an address or landmark with OpenStreetMap Nominatim (at most one call a second)
examples:
  - get the coordinates of a street address
  - where is the Eiffel Tower
  - find a building on the map by name
category: maps
domain: nominatim.openstreetmap.org
operation_effect: read
args:
  query: { type: str, required: true, positional: true, minLength: 1, maxLength: 255, description: An address or the name of a place }
  country: { type: str, pattern: "^[A-Za-z]{2}(,[A-Za-z]{2})*$", description: "Only in these countries, such as de,at" }
  lang: { type: str, default: en, pattern: "^[a-z]{2,3}(-[A-Za-z]{2,4})?$", description: "The language of names, such as en or pt-BR" }
  limit: { type: int, default: 10, minimum: 1, maximum: 40, description: The most places }
columns: [id, address, kind, latitude, longitude]
pipeline:
  - fetch:
      url: https://nominatim.openstreetmap.org/search
      params:
        q: ${{ args.query }}
        countrycodes: ${{ args.country?.toLowerCase() }}
        accept-language: ${{ args.lang }}
        limit: ${{ args.limit }}
        format: jsonv2
    retry: 2
    # The public server allows one request a second.
    backoff: 2000
  - limit: ${{ args.limit }}
  - map:
      # A postcode is no OpenStreetMap object, and has no id.
      id: "${{ item.osm_id && item.osm_type ? item.osm_type[0].toUpperCase() + item.osm_id : null }}"
      name: ${{ item.name || null }}
      address: ${{ item.display_name }}
      kind: ${{ item.category }}=${{ item.type }}
      latitude: ${{ Number(item.lat) }}
      longitude: ${{ Number(item.lon) }}
      url: "${{ item.osm_id ? 'https://www.openstreetmap.org/' + item.osm_type + '/' + item.osm_id : null }}"
expect:
  required: [address, latitude, longitude]
