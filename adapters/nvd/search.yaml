helve: 1
description: Search NIST's National Vulnerability Database (NVD) for CVEs, newest first
examples:
  - recent security holes in a product
  - which CVEs mention this software
  - have any flaws been reported in this router or server
category: dev
domain: services.nvd.nist.gov
auth: { env: NVD_API_KEY, header: apiKey, optional: true }
timeout: 120000
operation_effect: read
args:
  query: { type: str, required: true, positional: true, minLength: 1, maxLength: 1000, description: Words that must all be in the description }
  limit: { type: int, default: 20, minimum: 1, maximum: 2000, description: The most CVEs }
columns: [id, score, severity, published, description]
pipeline:
  - fetch:
      url: https://services.nvd.nist.gov/rest/json/cves/2.0?keywordSearch=${{ args.query | urlencode }}&noRejected&resultsPerPage=${{ args.limit }}
    retry: 2
    backoff: 6000
  # NVD lists the oldest first and cannot sort, so the newest are on the last page.
  - if: data.totalResults > args.limit
    then:
      - fetch:
          url: https://services.nvd.nist.gov/rest/json/cves/2.0?keywordSearch=${{ args.query | urlencode }}&noRejected&resultsPerPage=${{ args.limit }}&startIndex=${{ data.totalResults - args.limit }}
        retry: 2
        backoff: 6000
  - select: vulnerabilities
  # The score is from the newest version of CVSS, and from the primary source where there is one.
  - map:
      cve: ${{ item.cve }}
      cvss: |-
        ${{ ['V40', 'V31', 'V30', 'V2'].map(version => item.cve.metrics?.['cvssMetric' + version] ?? [])
          .map(scores => scores.find(score => score.type === 'Primary') ?? scores[0]).find(Boolean) }}
  - map:
      id: ${{ item.cve.id }}
      score: ${{ item.cvss.cvssData.baseScore }}
      severity: ${{ item.cvss?.cvssData.baseSeverity ?? item.cvss?.baseSeverity }}
      known_exploited: ${{ Boolean(item.cve?.cisaExploitAdd) }}
      published: ${{ item.cve.published | slice(0, 10) }}
      description: ${{ item.cve.descriptions?.find(text => text.lang === 'en')?.value }}
      url: https://nvd.nist.gov/vuln/detail/${{ item.cve.id }}
  - sort: { by: published, order: desc }
expect:
  required: [id, published, description]
