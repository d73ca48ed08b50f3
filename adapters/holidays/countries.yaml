helve: 1
description: List the countries whose public holidays Nager.Date knows
examples:
  - is there a calendar of days off for this nation
  - which country code do I use for bank holidays
category: reference
domain: nagerholidays.com
operation_effect: read
args:
  query: { type: str, positional: true, maxLength: 100, description: Part of a name or code }
  limit: { type: int, default: 300, minimum: 1, maximum: 300, description: The most countries }
columns: [code, name]
pipeline:
  - fetch:
      url: https://nagerholidays.com/api/v4/Countries/Available
    retry: 2
  - assert: { condition: "Array.isArray(data) && data.every(row => 'countryCode' in row)", code: selector_miss, message: the reply is not a list of countries }
  - filter: (item.countryCode + ' ' + item.name).toLowerCase().includes((args.query ?? '').toLowerCase())
  - limit: ${{ args.limit }}
  - map:
      code: ${{ item.countryCode }}
      name: ${{ item.name }}
expect:
  required: [code, name]
