helve: 1
description: Read the description and subjects of a book in Open Library
examples:
  - what is this book about
  - get the synopsis of a novel
  - which topics does this title cover
category: reference
domain: openlibrary.org
operation_effect: read
args:
  id: { type: str, required: true, positional: true, pattern: "^OL[0-9]+W$", description: "Such as OL45804W, from `openlibrary search` or `openlibrary isbn`" }
columns: [id, title, subjects, description]
pipeline:
  - fetch:
      url: https://openlibrary.org/works/${{ args.id }}.json
    retry: 2
  # A merged or deleted work is answered with 200 and a stub.
  - assert:
      condition: "!['/type/redirect', '/type/delete'].includes(data.type?.key)"
      code: not_found
      message: "Open Library has withdrawn ${{ args.id }}${{ data.location && '; it is now ' + data.location.split('/').pop() }}"
  - map:
      id: ${{ item.key?.split('/').pop() }}
      title: ${{ item.title }}
      subtitle: ${{ item?.subtitle }}
      subjects: ${{ item.subjects ?? [] }}
      description: ${{ item.description?.value ?? item.description }}
      url: https://openlibrary.org${{ item.key }}
expect:
  min_rows: 1
  required: [id, title]
