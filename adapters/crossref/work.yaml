helve: 1
description: Look up a DOI in Crossref for its title, authors, journal and abstract
examples:
  - what paper does this DOI belong to
  - get the volume, issue and pages of an article
  - who published this journal article and when
category: papers
domain: api.crossref.org
operation_effect: read
args:
  doi:
    type: str
    required: true
    positional: true
    maxLength: 300
    pattern: ^(https?://(dx\.)?doi\.org/|doi:|DOI:)?10\.[0-9.]+/\S+$
    description: A DOI such as 10.1038/nature14539, or its doi.org link
columns: [doi, title, authors, published, venue, citations, abstract]
pipeline:
  - fetch:
      url: https://api.crossref.org/works/${{ args.doi | replace('^.*?(?=10\.)') | urlencode }}
    retry: 2
  - select: message
  - map:
      doi: ${{ item.DOI }}
      title: ${{ item.title[0] | replace('</?[a-zA-Z][^>]*>') | strip_html | default(null) }}
      authors: ${{ item.author?.map(a => a.name ?? [a.given, a.family].filter(Boolean).join(' ')).join(', ') }}
      published: ${{ item.issued?.['date-parts']?.[0]?.filter(Boolean).map(n => String(n).padStart(2, '0')).join('-') || null }}
      venue: ${{ item['container-title'][0] | replace('</?[a-zA-Z][^>]*>') | strip_html | default(null) }}
      type: ${{ item.type }}
      citations: ${{ item['is-referenced-by-count'] }}
      url: ${{ item.URL }}
      publisher: ${{ item.publisher }}
      volume: ${{ item?.volume }}
      issue: ${{ item?.issue }}
      pages: ${{ item?.page }}
      # `strip_html` alone would take an escaped `<` for the start of a tag.
      abstract: ${{ item.abstract | replace('</?(?:jats:)?(?:p|br|li|div|title|h\d)\b[^>]*>', ' ') | replace('</?[a-zA-Z][^>]*>') | replace('&lt;|<', '[lt]') | strip_html | replace('\[lt\]', '<') | default(null) }}
expect:
  min_rows: 1
  required: [doi, type, url]
