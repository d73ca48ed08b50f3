# The function tools. No schema has a union, since providers differ on which they take.
shapes:
  - &text { type: string }
  - &whole { type: integer }
  - &ref { type: string, description: "An element's ref from a snapshot, such as e12" }
  - &tab { type: string, description: Another tab than the active one }
  - &filter { type: string, enum: [all, interactive] }
  - &button { type: string, enum: [left, right, middle] }
  - &held { type: array, items: { type: string }, description: "Keys to hold: ctrl, shift, alt or meta" }
  - &point { type: object, properties: { x: { type: integer }, "y": { type: integer } }, required: [x, "y"] }
  - &expect
    type: object
    description: >-
      One condition, or {"all": [conditions]} or {"any": [conditions]}. By type, a condition has:
      text: text, exists; role_name: role, name, exists; ref: ref, and value, checked, selected or
      expanded; url and title: equals, contains or changed.
    properties:
      type: { type: string, enum: [text, role_name, ref, url, title] }
      text: { type: string }
      role: { type: string }
      name: { type: string }
      exists: { type: boolean }
      ref: { type: string }
      value: { type: string }
      checked: { type: boolean }
      selected: { type: boolean }
      expanded: { type: boolean }
      equals: { type: string }
      contains: { type: string }
      changed: { type: boolean }
      all: { type: array, items: { type: object } }
      any: { type: array, items: { type: object } }
tools:
  - name: browser_snapshot
    reach: looks
    about: Read the page's outline, with a ref for each element that can be used. It costs less than a screenshot.
    properties:
      filter: *filter
      ref: { type: string, description: Only this element and what is in it }
      depth: *whole
      offset: { type: integer, description: Lines to skip after a cut }
      tab_id: *tab
  - name: browser_text
    reach: looks
    about: Read the page's visible text.
    properties: { offset: { type: integer, description: Characters to skip after a cut }, tab_id: *tab }
  - name: browser_find
    reach: looks
    about: Find elements, plain text too, by words of their role and name, and get their refs.
    required: [query]
    properties: { query: *text, tab_id: *tab }
  - name: browser_click
    reach: points
    about: Click an element by its ref, which is checked to reach it; or else a point, in a screenshot's pixels.
    properties: { ref: *ref, x: *whole, "y": *whole, button: *button, num_clicks: *whole, modifiers: *held, tab_id: *tab }
  - name: browser_hover
    reach: looks
    about: Move the pointer onto an element or a point.
    properties: { ref: *ref, x: *whole, "y": *whole, tab_id: *tab }
  - name: browser_drag
    about: Drag from one point to another.
    required: [from, to]
    properties: { from: *point, to: *point, tab_id: *tab }
  - name: browser_fill
    reach: fills
    about: Set a field, a list's option, a date, or a checkbox to true or false. The value is read back.
    required: [ref, value]
    properties: { ref: *ref, value: *text, tab_id: *tab }
  - name: browser_scroll_to
    reach: looks
    about: Bring an element into view.
    required: [ref]
    properties: { ref: *ref, tab_id: *tab }
  - name: browser_scroll
    reach: looks
    about: Turn the wheel over a point, or else over the middle of the window.
    required: [direction]
    properties:
      direction: { type: string, enum: [up, down, left, right] }
      amount: { type: integer, description: Notches of 100 pixels; 3 if left out }
      x: *whole
      "y": *whole
      tab_id: *tab
  - name: browser_type
    about: Type text, key by key, into whatever has the focus.
    required: [text]
    properties: { text: *text, tab_id: *tab }
  - name: browser_key
    about: Press keys, such as Return, or ctrl+a Delete for one chord after another.
    required: [text]
    properties: { text: *text, repeat: *whole, tab_id: *tab }
  - name: browser_navigate
    about: Load a page, or go back, forward or reload.
    required: [url]
    properties: { url: *text, tab_id: *tab }
  - name: browser_list_tabs
    reach: looks
    about: List the tabs and popups.
  - name: browser_new_tab
    about: Open a blank tab, and make it the active one.
  - name: browser_screenshot
    reach: looks
    about: Look at the window.
    properties:
      region: { type: array, items: { type: integer }, description: "Only this part: left, top, right, bottom" }
      tab_id: *tab
  - name: browser_evaluate
    about: Run JavaScript in the page, and get its value.
    required: [code]
    properties: { code: *text, tab_id: *tab }
  - name: browser_wait_for
    reach: looks
    about: Wait until a condition holds.
    required: [expect]
    properties:
      expect: *expect
      timeout_ms: { type: integer, description: At most 30000; 2000 if left out }
      poll_ms: *whole
      tab_id: *tab
  - name: browser_act
    about: >-
      Run up to 20 steps and prove that they worked. Evidence counts only if it was not there before.
      A step that loads a new page must be the last, and only a url or title condition can verify it.
      The result ends with a fresh snapshot. After the outcome unknown, look before you repeat anything.
    required: [steps]
    properties:
      steps:
        type: array
        items:
          type: object
          description: >-
            By type, a step has: click: ref, button, num_clicks, modifiers; hover and scroll_to: ref;
            fill: ref, value; type: text; key: text, repeat; wait: ms. Any may have expect and timeout_ms.
          required: [type]
          properties:
            type: { type: string, enum: [click, hover, fill, type, key, scroll_to, wait] }
            ref: *text
            value: *text
            text: *text
            button: *button
            num_clicks: *whole
            modifiers: *held
            repeat: *whole
            ms: *whole
            expect: *expect
            timeout_ms: *whole
      expect: *expect
      timeout_ms: *whole
      poll_ms: *whole
      successor: { type: object, properties: { filter: *filter, depth: *whole } }
      tab_id: *tab
