helve: 1
description: Find the address nearest to coordinates with OpenStreetMap Nominatim (at most one call a second)
examples:
  - reverse geocode a GPS position
  - which city and country is this latitude and longitude in
  - what street is at this point
category: maps
domain: nominatim.openstreetmap.org
operation_effect: read
args:
  point:
    type: str
    required: true
    positional: true
    pattern: ^-?(90(\.0+)?|[0-8]?[0-9](\.[0-9]+)?), ?-?(180(\.0+)?|(1[0-7][0-9]|[0-9]?[0-9])(\.[0-9]+)?)$
    description: "`LATITUDE,LONGITUDE`"
  zoom: { type: int, default: 18, minimum: 0, maximum: 18, description: "The detail: 3 for a country, 10 for a city, 18 for a building" }
  lang: { type: str, default: en, pattern: "^[a-z]{2,3}(-[A-Za-z]{2,4})?$", description: "The language of names, such as en or pt-BR" }
columns: [id, address, city, postcode, country, latitude, longitude]
pipeline:
  - fetch:
      url: https://nominatim.openstreetmap.org/reverse
      params:
        lat: ${{ args.point | split | first }}
        lon: ${{ args.point | split | last | trim }}
        zoom: ${{ args.zoom }}
        accept-language: ${{ args.lang }}
        format: jsonv2
    retry: 2
    # The public server allows one request a second.
    backoff: 2000
  # A point with nothing near it is answered with status 200.
  - assert: { condition: "!data.error", code: not_found, message: "Nominatim has nothing at ${{ args.point }}: ${{ data.error }}" }
  - map:
      # A postcode is no OpenStreetMap object, and has no id.
      id: "${{ item.osm_id && item.osm_type ? item.osm_type[0].toUpperCase() + item.osm_id : null }}"
      name: ${{ item.name || null }}
      address: ${{ item.display_name }}
      kind: ${{ item.category }}=${{ item.type }}
      latitude: ${{ Number(item.lat) }}
      longitude: ${{ Number(item.lon) }}
      url: "${{ item.osm_id ? 'https://www.openstreetmap.org/' + item.osm_type + '/' + item.osm_id : null }}"
      street: ${{ item.address?.road }}
      city: ${{ item.address?.city ?? item.address?.town ?? item.address?.village }}
      state: ${{ item.address?.state }}
      postcode: ${{ item.address?.postcode }}
      country: ${{ item.address?.country_code?.toUpperCase() }}
expect:
  min_rows: 1
  required: [address, latitude, longitude]
