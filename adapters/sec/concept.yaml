helve: 1
description: List one figure of a company's SEC EDGAR financial statements (XBRL) over time, newest first
examples:
  - net income of Apple by year
  - quarterly earnings per share history
  - how have reported sales grown
category: finance
domain: sec.gov
# The SEC requires a User-Agent that says who is asking, such as `Example Org admin@example.com`.
auth: { env: SEC_USER_AGENT, header: User-Agent }
operation_effect: read
args:
  company: { type: str, required: true, positional: true, pattern: "^[A-Za-z0-9][A-Za-z0-9.-]{0,9}$", description: "A ticker or CIK, which `sec companies` finds" }
  concept:
    type: str
    required: true
    positional: true
    pattern: ^([a-z][a-z-]{1,20}:)?[A-Za-z][A-Za-z0-9_]{0,250}$
    description: A concept from `sec facts`, such as NetIncomeLoss; the prefix is `us-gaap:` by default
  period: { type: str, default: all, choices: [all, annual, quarterly], description: Only whole years or single quarters }
  limit: { type: int, default: 20, minimum: 1, maximum: 1000, description: The most periods }
columns: [start, end, value, unit, form, filed]
pipeline:
  - if: /^\d+$/.test(args.company)
    then:
      - set:
          cik: ${{ Number(args.company) }}
    else:
      - fetch:
          url: https://www.sec.gov/files/company_tickers_exchange.json
        retry: 2
      - set:
          cik: ${{ (ticker => data.data.find(row => row[2] === ticker)?.[0])(args.company.toUpperCase().replace('.', '-')) }}
      - assert: { condition: vars.cik, code: not_found, message: "EDGAR has no ticker ${{ args.company }}" }
  - fetch:
      url: "https://data.sec.gov/api/xbrl/companyconcept/CIK${{ String(vars.cik).padStart(10, '0') }}/${{ args.concept.includes(':') ? args.concept.replace(':', '/') : 'us-gaap/' + args.concept }}.json"
    retry: 2
  - select: units
  # Later filings repeat a period, and may restate it, so the last one filed wins.
  # A balance has no start; it counts as annual if an annual report gives it.
  - map:
      hits: |-
        ${{ Object.entries(item).flatMap(([unit, facts]) => [...new Map(facts
          .filter(({ start, end, fp }) => args.period === 'all' || (start
            ? Math.abs((Date.parse(end) - Date.parse(start)) / 864e5 - (args.period === 'annual' ? 365 : 91)) <= 30
            : args.period === 'quarterly' || fp === 'FY'))
          .filter(fact => fact.filed).sort((a, b) => a.filed.localeCompare(b.filed))
          .map(fact => [[fact.start, fact.end].join(), { ...fact, unit }])).values()]) }}
  - select: 0.hits
  - sort: { by: end, order: desc }
  - limit: ${{ args.limit }}
  - map:
      start: ${{ item?.start }}
      end: ${{ item.end }}
      value: ${{ item.val }}
      unit: ${{ item.unit }}
      form: ${{ item.form }}
      filed: ${{ item.filed }}
      filing: ${{ item.accn }}
expect:
  required: [end, value, unit, filed]
