helve: 1
description: Read one CVE, with its CVSS score, from NIST's National Vulnerability Database (NVD)
examples:
  - how severe is this CVE
  - is this vulnerability being exploited in the wild
  - get the weakness type and advisories for a CVE number
category: dev
domain: services.nvd.nist.gov
auth: { env: NVD_API_KEY, header: apiKey, optional: true }
operation_effect: read
args:
  id: { type: str, required: true, positional: true, pattern: "^(CVE|cve)-[0-9]{4}-[0-9]{4,19}$", description: Such as CVE-2021-44228 }
columns: [id, score, severity, known_exploited, published, description]
pipeline:
  - fetch:
      url: https://services.nvd.nist.gov/rest/json/cves/2.0
      params:
        cveIds: ${{ args.id | uppercase }}
    retry: 2
    backoff: 6000
  - select: vulnerabilities
  - assert: { condition: data.length > 0, code: not_found, message: "NVD has no ${{ args.id }}" }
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
      updated: ${{ item.cve.lastModified | slice(0, 10) }}
      status: ${{ item.cve.vulnStatus }}
      vector: ${{ item.cvss.cvssData?.vectorString }}
      weaknesses: ${{ (item.cve.weaknesses ?? []).flatMap(weakness => weakness.description.map(text => text.value)) | unique }}
      references: ${{ (item.cve.references ?? []).map(reference => reference.url) | unique }}
expect:
  required: [id, published, description]
  check: data.length === 1
