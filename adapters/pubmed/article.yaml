helve: 1
description: Read the abstract and MeSH terms of a PubMed article by its PMID
examples:
  - what did this medical study find
  - get the details of this PMID
  - is this paper a clinical trial or a review
category: papers
domain: eutils.ncbi.nlm.nih.gov
auth: { env: NCBI_API_KEY, query: api_key, optional: true }
operation_effect: read
args:
  id: { type: int, required: true, positional: true, minimum: 1, description: The PMID }
columns: [id, title, authors, year, venue, doi, abstract]
pipeline:
  # MEDLINE text, because the XML has markup in the middle of titles and abstracts.
  - fetch_text:
      url: https://eutils.ncbi.nlm.nih.gov/entrez/eutils/efetch.fcgi
      params:
        db: pubmed
        id: ${{ args.id }}
        rettype: medline
        retmode: text
        tool: helve
    retry: 2
  - assert:
      condition: data.includes('PMID-') || (data.trim() && !data.includes('Error occurred'))
      code: not_found
      message: PubMed has no article ${{ args.id }}
  - map:
      tags: |-
        ${{ [...item.replace(/\s*\n {6}/g, ' ').matchAll(/^([A-Z]{2,4}) *- (.*)/gm)]
          .reduce((tags, [, tag, value]) => ((tags[tag] ??= []).push(value.trim()), tags), {}) }}
  - select: 0.tags
  - map:
      id: ${{ item.PMID[0] }}
      title: ${{ (item.TI ?? item.BTI ?? item.TT)?.[0] }}
      authors: ${{ [...item.AU ?? [], ...item.CN ?? []].join(', ') }}
      year: ${{ parseInt(item.DP) || null }}
      venue: ${{ (item.JT ?? item.BTI)?.[0] }}
      doi: ${{ item.AID?.find(id => id.endsWith(' [doi]'))?.slice(0, -6) }}
      pmcid: ${{ item.PMC?.[0] }}
      types: ${{ item.PT ?? [] }}
      mesh: ${{ item.MH ?? [] }}
      abstract: ${{ item.AB?.join('\n\n') }}
      url: https://pubmed.ncbi.nlm.nih.gov/${{ args.id }}/
expect:
  min_rows: 1
  required: [id, title]
