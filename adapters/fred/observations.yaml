helve: 1
description: List the values of a FRED economic series, newest first
examples:
  - what is the US unemployment rate
  - year-over-year CPI inflation by month
  - history of the federal funds rate, GDP or Treasury yields
category: finance
domain: api.stlouisfed.org
auth: { env: FRED_API_KEY, query: api_key }
operation_effect: read
args:
  id: { type: str, required: true, positional: true, pattern: '^[A-Za-z0-9_]{1,100}$', description: "A series id from `fred search`, such as UNRATE" }
  from: { type: str, format: date, description: "The first day, as YYYY-MM-DD" }
  to: { type: str, format: date, description: The last day }
  units:
    type: str
    default: lin
    choices: [lin, chg, ch1, pch, pc1, pca, log]
    description: Levels (lin), change (chg) or percent change (pch), those on a year ago (ch1, pc1), annualized percent change (pca) or log
  frequency: { type: str, choices: [w, m, q, a], description: "Average over weeks, months, quarters or years" }
  limit: { type: int, default: 20, minimum: 1, maximum: 100000, description: The most values }
columns: [date, value]
pipeline:
  - fetch:
      url: https://api.stlouisfed.org/fred/series/observations
      params:
        series_id: ${{ args.id | uppercase }}
        observation_start: ${{ args.from }}
        observation_end: ${{ args.to }}
        units: ${{ args.units }}
        frequency: ${{ args.frequency }}
        sort_order: desc
        limit: ${{ args.limit }}
        file_type: json
    retry: 2
  - select: observations
  - assert: { condition: "data.every(row => 'value' in row)", code: selector_miss, message: an observation has no value }
  - map:
      date: ${{ item.date }}
      # A dot marks a gap, such as a market holiday.
      value: "${{ (item.value ?? '.') === '.' ? null : Number(item.value) }}"
expect:
  required: [date]
