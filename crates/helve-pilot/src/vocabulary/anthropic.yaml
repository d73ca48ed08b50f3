# Anthropic's browser tool as a function, for an account that is refused the built-in one.
shapes:
  - &target
    type: object
    description: '{"type": "ref", "ref": "e12"}, or {"type": "coordinate", "x": 0, "y": 0} in a screenshot''s pixels'
    properties: { type: { type: string, enum: [ref, coordinate] }, ref: { type: string }, x: { type: integer }, "y": { type: integer } }
tools:
  - name: browser
    reach: looks
    is_native: true
    about: >-
      Work a browser. The actions, with their arguments: navigate (url, or back, forward or reload);
      read_page (filter, depth, ref), which gives refs; get_page_text; find (query); screenshot; zoom (region);
      left_click, right_click, middle_click, double_click and triple_click (target, modifiers); hover and
      scroll_to (target); form_input (target, value); left_click_drag (from, target); scroll (target,
      scroll_direction, scroll_amount); type (text); key (text, repeat); wait (duration); javascript_exec (text);
      list_tabs; new_tab; switch_tab and close_tab (tab_id).
    required: [action]
    properties:
      action:
        type: string
        enum: [navigate, read_page, get_page_text, find, screenshot, zoom, left_click, right_click, middle_click,
          double_click, triple_click, hover, scroll_to, form_input, left_click_drag, scroll, type, key, wait,
          javascript_exec, list_tabs, new_tab, switch_tab, close_tab]
      target: *target
      from: *target
      url: { type: string }
      filter: { type: string, enum: [all, interactive] }
      depth: { type: integer }
      ref: { type: string }
      query: { type: string }
      region: { type: array, items: { type: integer }, description: "Left, top, right, bottom" }
      modifiers: { type: string, description: Such as ctrl+shift }
      value: { type: string }
      scroll_direction: { type: string, enum: [up, down, left, right] }
      scroll_amount: { type: integer }
      text: { type: string }
      repeat: { type: integer }
      duration: { type: number, description: In seconds }
      tab_id: { type: string }
