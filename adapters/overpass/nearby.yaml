helve: 1
description: List the OpenStreetMap features with a tag near a point, closest first, through Overpass
examples:
  - find cafes or restaurants around these coordinates
  - where is the nearest pharmacy
  - points of interest within walking distance
category: maps
domain: overpass-api.de
operation_effect: read
args:
  tag:
    type: str
    required: true
    positional: true
    maxLength: 255
    pattern: ^[\w:-]+(=[^\x00-\x1f]+)?$
    description: A tag, such as amenity=cafe or tourism=hotel, or a key alone, such as shop
  point:
    type: str
    required: true
    positional: true
    pattern: ^-?(90(\.0+)?|[0-8]?[0-9](\.[0-9]+)?), ?-?(180(\.0+)?|(1[0-7][0-9]|[0-9]?[0-9])(\.[0-9]+)?)$
    description: "`LATITUDE,LONGITUDE`, which `nominatim search` finds"
  radius: { type: int, default: 500, minimum: 1, maximum: 50000, description: "How far to look, in metres" }
  limit: { type: int, default: 20, minimum: 1, maximum: 2000, description: The most features }
columns: [id, name, distance_m, address, opening_hours, latitude, longitude]
pipeline:
  - set:
      point: ${{ args.point.split(',').map(Number) }}
      # Overpass QL reads a JSON string as a literal.
      tag: ${{ args.tag.split(/=(.+)/s, 2).map(part => JSON.stringify(part)).join('=') }}
  - fetch:
      url: https://overpass-api.de/api/interpreter
      params:
        data: "[out:json][timeout:25];nwr[${{ vars.tag }}](around:${{ args.radius }},${{ args.point | replace(' ') }});out tags center 2001;"
    retry: 2
    backoff: 5000
  # A query that runs out of time or memory is answered with status 200 and partial results.
  - assert: { condition: "!/error/.test(data.remark ?? '')", code: upstream_error, message: "Overpass failed: ${{ data.remark }}" }
  - select: elements
  # The server cannot sort by distance, so a cut list might lack the closest.
  - assert: { condition: data.length <= 2000, code: invalid_input, message: "More than 2000 features match; use a smaller --radius" }
  - map:
      id: ${{ (item.type?.[0].toUpperCase() ?? '') + item.id }}
      name: ${{ item.tags?.name }}
      distance_m: |-
        ${{ (({ lat, lon }, [lat0, lon0], rad = Math.PI / 180) => Math.round(12742000 * Math.asin(Math.sqrt(
          Math.sin((lat - lat0) * rad / 2) ** 2 + Math.cos(lat * rad) * Math.cos(lat0 * rad) * Math.sin((lon - lon0) * rad / 2) ** 2
        ))))(item.center ?? item, vars.point) }}
      address: ${{ [item.tags['addr:housenumber'], item.tags['addr:street']].filter(Boolean).join(' ') || null }}
      opening_hours: ${{ item.tags?.opening_hours }}
      website: ${{ item.tags?.website }}
      latitude: ${{ item.lat ?? item.center?.lat }}
      longitude: ${{ item.lon ?? item.center?.lon }}
      url: https://www.openstreetmap.org/${{ item.type }}/${{ item.id }}
  - sort: { by: distance_m }
  - limit: ${{ args.limit }}
expect:
  required: [id, latitude, longitude]
