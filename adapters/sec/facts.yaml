helve: 1
description: Search the figures in a company's SEC EDGAR financial statements (XBRL), with the latest value of each
examples:
  - what revenue did Microsoft last report
  - total assets, debt or cash on the balance sheet
  - which accounting tags does this filer use
category: finance
domain: sec.gov
# The SEC requires a User-Agent that says who is asking, such as `Example Org admin@example.com`.
auth: { env: SEC_USER_AGENT, header: User-Agent }
operation_effect: read
args:
  company: { type: str, required: true, positional: true, pattern: "^[A-Za-z0-9][A-Za-z0-9.-]{0,9}$", description: "A ticker or CIK, which `sec companies` finds" }
  query: { type: str, required: true, positional: true, minLength: 1, maxLength: 100, description: "Words in the figure's name, such as `net income`" }
  limit: { type: int, default: 20, minimum: 1, maximum: 1000, description: "The most figures, latest first" }
columns: [concept, value, unit, start, end, form]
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
      url: https://data.sec.gov/api/xbrl/companyfacts/CIK${{ String(vars.cik).padStart(10, '0') }}.json
    retry: 2
  - select: facts
  - map:
      hits: |-
        ${{ (words => Object.entries(item).flatMap(([taxonomy, tags]) => Object.entries(tags)
          .filter(([tag, { label }]) => words.every(word => (tag + ' ' + (label ?? '')).toLowerCase().includes(word)))
          .flatMap(([tag, { label, units }]) => Object.entries(units).filter(([, facts]) => facts.length).map(([unit, facts]) => ({
            concept: taxonomy + ':' + tag, label, unit,
            ...facts.reduce((a, b) => !a.end || b.end > a.end || (b.end === a.end && b.filed >= a.filed) ? b : a),
          })))))(args.query.toLowerCase().split(/\s+/))
          .sort((a, b) => b.end.localeCompare(a.end) || a.concept.length - b.concept.length) }}
  - select: 0.hits
  - limit: ${{ args.limit }}
  - map:
      concept: ${{ item.concept }}
      title: ${{ item.label }}
      value: ${{ item.val }}
      unit: ${{ item.unit }}
      start: ${{ item?.start }}
      end: ${{ item.end }}
      form: ${{ item.form }}
      filed: ${{ item.filed }}
expect:
  required: [concept, value, unit, end]
