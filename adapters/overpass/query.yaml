helve: 1
description: Run an Overpass QL query against OpenStreetMap data
examples:
  - extract OSM nodes and ways in a bounding box
  - count the schools in a city from map data
  - run this overpass turbo script
category: maps
domain: overpass-api.de
operation_effect: read
timeout: 200000
args:
  query:
    type: str
    required: true
    positional: true
    minLength: 1
    maxLength: 2500
    description: Overpass QL that ends in an `out` statement, such as `node[name=Berlin][place];out;`. The output is JSON
  limit: { type: int, default: 20, minimum: 1, maximum: 10000, description: The most elements }
columns: [id, type, name, latitude, longitude, tags]
pipeline:
  # Settings must be one statement, ahead of all others.
  - set:
      query: ${{ args.query.replace(/^(\s|\/\/.*|\/\*[^]*?\*\/)+/, '').replace(/\[\s*out\s*:[^\]]*\]\s*/, '') }}
  - fetch:
      url: https://overpass-api.de/api/interpreter
      params:
        data: "[out:json]${{ /^[[;]/.test(vars.query) ? '' : ';' }}${{ vars.query }}"
    retry: 2
    backoff: 5000
  # A query that runs out of time or memory is answered with status 200 and partial results.
  - assert: { condition: "!/error/.test(data.remark ?? '')", code: upstream_error, message: "Overpass failed: ${{ data.remark }}" }
  - select: elements
  - limit: ${{ args.limit }}
  - map:
      id: "${{ ({ node: 'N', way: 'W', relation: 'R' }[item.type] ?? '') + (item.id ?? '') }}"
      type: ${{ item.type }}
      name: ${{ item.tags?.name }}
      latitude: ${{ item.lat ?? item.center?.lat }}
      longitude: ${{ item.lon ?? item.center?.lon }}
      tags: ${{ item?.tags }}
      geometry: ${{ item?.geometry }}
      members: ${{ item?.members }}
expect:
  required: [type]
