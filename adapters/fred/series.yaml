helve: 1
description: Describe one FRED economic series, with its units, frequency, range and notes
examples:
  - what does this Federal Reserve statistic measure
  - is this indicator seasonally adjusted
  - when was the St. Louis Fed data last updated
category: finance
domain: api.stlouisfed.org
auth: { env: FRED_API_KEY, query: api_key }
operation_effect: read
args:
  id: { type: str, required: true, positional: true, pattern: '^[A-Za-z0-9_]{1,100}$', description: "A series id from `fred search`, such as UNRATE" }
columns: [id, title, units, frequency, adjustment, start, end, notes]
pipeline:
  - fetch:
      url: https://api.stlouisfed.org/fred/series
      params:
        series_id: ${{ args.id | uppercase }}
        file_type: json
    retry: 2
  - select: seriess
  - map:
      id: ${{ item.id }}
      title: ${{ item.title }}
      units: ${{ item.units }}
      frequency: ${{ item.frequency }}
      adjustment: ${{ item.seasonal_adjustment }}
      start: ${{ item.observation_start }}
      end: ${{ item.observation_end }}
      url: https://fred.stlouisfed.org/series/${{ item.id }}
      updated_at: ${{ item.last_updated | replace(' ', 'T') | replace('([+-]\d\d)$', '$1:00') }}
      notes: ${{ item?.notes }}
expect:
  min_rows: 1
  required: [id, title, frequency]
