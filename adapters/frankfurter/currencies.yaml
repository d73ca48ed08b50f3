helve: 1
description: List the currencies that Frankfurter has exchange rates for
examples:
  - what is the ISO code of the Swiss franc
  - which money does this three-letter code stand for
  - find a currency symbol
category: finance
domain: api.frankfurter.dev
operation_effect: read
args:
  query: { type: str, positional: true, maxLength: 100, description: Part of a name or code }
  limit: { type: int, default: 200, minimum: 1, maximum: 500, description: The most currencies }
columns: [code, name, symbol, since]
pipeline:
  - fetch:
      url: https://api.frankfurter.dev/v2/currencies
    retry: 2
  - assert: { condition: "Array.isArray(data) && data.every(row => 'iso_code' in row)", code: selector_miss, message: the reply is not a list of currencies }
  - filter: (item.iso_code + ' ' + item.name).toLowerCase().includes((args.query ?? '').toLowerCase())
  - limit: ${{ args.limit }}
  - map:
      code: ${{ item.iso_code }}
      name: ${{ item.name }}
      symbol: ${{ item.symbol }}
      since: ${{ item.start_date }}
expect:
  required: [code, name]
