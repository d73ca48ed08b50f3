helve: 1
description: Find towns by name or postal code in Open-Meteo, with coordinates, time zone and population
examples:
  - which time zone is this city in
  - latitude and longitude of a village
  - list the cities called Springfield
category: maps
domain: open-meteo.com
operation_effect: read
args:
  query: { type: str, required: true, positional: true, minLength: 2, maxLength: 200, description: A name or postal code }
  country: { type: str, pattern: "^[A-Za-z]{2}$", description: "Only in this country, such as US" }
  limit: { type: int, default: 10, minimum: 1, maximum: 100, description: The most places }
columns: [name, region, country, latitude, longitude, timezone, population]
pipeline:
  - fetch:
      url: https://geocoding-api.open-meteo.com/v1/search
      params:
        name: ${{ args.query }}
        countryCode: ${{ args.country?.toUpperCase() }}
        # A country, or a region after a comma, only filters the first `count` matches.
        count: "${{ args.country || args.query.includes(',') ? 100 : args.limit }}"
    retry: 2
  # The reply leaves out whatever is empty or zero, the list included.
  - map:
      hits: "${{ item.results ?? (Object.keys(item).every(key => key === 'generationtime_ms') ? [] : null) }}"
  - select: 0.hits
  - limit: ${{ args.limit }}
  - map:
      id: ${{ item.id }}
      name: ${{ item.name }}
      region: ${{ item?.admin1 }}
      country: ${{ item?.country_code }}
      latitude: ${{ item.latitude ?? 0 }}
      longitude: ${{ item.longitude ?? 0 }}
      timezone: ${{ item?.timezone }}
      population: ${{ item?.population }}
expect:
  required: [id, name]
  check: data.length === 0 || data.some(row => row.latitude || row.longitude)
  message: no place has coordinates; the response has probably changed shape
