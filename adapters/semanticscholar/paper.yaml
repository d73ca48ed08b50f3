helve: 1
description: Read one Semantic Scholar paper, with its abstract and TLDR, by id, DOI or arXiv id
examples:
  - summarize this paper in one sentence
  - how many citations does this arXiv preprint have
  - where was this preprint published
category: papers
domain: api.semanticscholar.org
auth: { env: S2_API_KEY, header: x-api-key, optional: true }
operation_effect: read
args:
  id:
    type: str
    required: true
    positional: true
    maxLength: 300
    pattern: ^(?!.*/\.\.?(/|$))([0-9a-f]{40}|[A-Za-z]+:[^\s/]\S*|10\.[0-9.]+/\S+|[0-9]{4}\.[0-9]{4,5}(v[0-9]+)?)$
    description: A paper's id, a DOI, an arXiv id, or an id with a prefix such as PMID:19872477 or CorpusId:13756489
columns: [id, title, authors, year, venue, citations, tldr, abstract]
pipeline:
  - set:
      id: ${{ args.id | replace('^(?=10\.)', 'DOI:') | replace('^(\d{4}\.\d+)(v\d+)?$', 'ARXIV:$1') | urlencode | replace('%2F', '/') | replace('%3A', ':') }}
  - fetch:
      url: https://api.semanticscholar.org/graph/v1/paper/${{ vars.id }}
      params:
        fields: title,authors,year,venue,citationCount,externalIds,url,publicationDate,referenceCount,openAccessPdf,tldr,abstract
    retry: 2
    backoff: 2000
  - map:
      id: ${{ item.paperId }}
      title: ${{ item.title }}
      authors: ${{ item.authors?.map(author => author.name).join(', ') }}
      year: ${{ item.year }}
      venue: ${{ item.venue }}
      citations: ${{ item.citationCount }}
      doi: ${{ item.externalIds?.DOI }}
      arxiv: ${{ item.externalIds?.ArXiv }}
      url: ${{ item.url }}
      published: ${{ item.publicationDate }}
      references: ${{ item.referenceCount }}
      open_access_url: ${{ item.openAccessPdf.url | default(null) }}
      tldr: ${{ item.tldr.text }}
      abstract: ${{ item.abstract }}
expect:
  min_rows: 1
  required: [id, title]
