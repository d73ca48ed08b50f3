helve: 1
description: Look up an edition of a book in Open Library by its ISBN
examples:
  - which book has this ISBN
  - get the publisher and page count of a paperback
  - identify a book from its barcode
category: reference
domain: openlibrary.org
operation_effect: read
args:
  isbn: { type: str, required: true, positional: true, pattern: "^(97[89][- ]?)?([0-9][- ]?){9}[0-9Xx]$", description: "An ISBN-10 or ISBN-13, with or without hyphens" }
columns: [title, authors, publisher, year, pages, work_id]
pipeline:
  - fetch:
      url: https://openlibrary.org/isbn/${{ args.isbn | replace('[- ]') | uppercase }}.json
    retry: 2
  - set:
      book: ${{ data }}
  # An edition holds no names of authors, and often not even their ids.
  - fetch:
      url: https://openlibrary.org/search.json
      params:
        q: isbn:${{ args.isbn | replace('[- ]') | uppercase }}
        fields: key,author_name
        limit: 1
    retry: 2
  - map:
      id: ${{ vars.book.key?.split('/').pop() }}
      title: "${{ [vars.book.title, vars.book.subtitle].filter(Boolean).join(': ') }}"
      authors: ${{ item.docs[0]?.author_name?.join(', ') }}
      publisher: ${{ vars.book.publishers?.join(', ') }}
      year: ${{ Number(vars.book.publish_date?.match(/\d{4}/)?.[0]) || null }}
      pages: ${{ vars.book.number_of_pages }}
      format: ${{ vars.book.physical_format }}
      work_id: ${{ vars.book.works?.[0]?.key?.split('/').pop() }}
      url: https://openlibrary.org${{ vars.book.key }}
expect:
  min_rows: 1
  required: [id, title]
