// Form fields: what kind each is, and setting those that take no typing.

const FORMATS = {
  color: '#rrggbb',
  date: 'YYYY-MM-DD',
  'datetime-local': 'YYYY-MM-DDThh:mm',
  month: 'YYYY-MM',
  range: 'a number',
  time: 'hh:mm',
  week: 'YYYY-Www',
};

const isEditable = (element) => element.matches('input, textarea, select') || element.isContentEditable;

const isPassword = (field) =>
  field.localName === 'input' &&
  (field.matches('[type=password], [autocomplete$=-password i]') || getComputedStyle(field).webkitTextSecurity !== 'none');

/** The field that a label, a wrapper or a line in an editor stands for. */
const fieldOf = (node) => {
  const element = elementOf(node);
  if (element.isContentEditable) return [...lineage(element)].filter((at) => at.isContentEditable).pop();
  if (isEditable(element) || element.matches('[aria-checked], [aria-pressed]')) return element;
  const inner = element.matches('[role=combobox], [role=searchbox], [role=spinbutton], [role=textbox]');
  return (inner && element.querySelector('input, textarea')) || closest(element, 'label')?.control || element;
};

const toggleOf = (field) => {
  if (field.matches('input[type=checkbox], input[type=radio]')) return field.indeterminate ? 'mixed' : String(field.checked);
  const stated = field.getAttribute('aria-checked') ?? field.getAttribute('aria-pressed');
  return ['true', 'false', 'mixed'].includes(stated) ? stated : null;
};

const valueOf = (field) => {
  if (field.localName === 'select') return [...field.selectedOptions].map((option) => option.value).join(', ');
  if (!field.isContentEditable) return field.value ?? '';
  // `innerText` would put a blank line between paragraphs.
  const isParagraphs = [...field.childNodes].every((child) => child.matches?.('p, div'));
  return (isParagraphs ? [...field.children] : [field]).map((line) => line.innerText.replace(/\n$/, '')).join('\n');
};

const announce = (field) => {
  field.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  field.dispatchEvent(new Event('change', { bubbles: true }));
};

/** The options that a value names: by their value, else by their label. */
const optionsFor = (select, value) => {
  const options = [...select.options];
  const plain = (text) => text.replace(/\s+/g, ' ').trim().toLowerCase();
  const one = (word) =>
    options.find((option) => option.value === word) ??
    options.find((option) => option.label === word) ??
    options.find((option) => plain(option.label) === plain(word));
  if (one(value) || !select.multiple) return [one(value)];
  return value ? value.split(',').map((word) => one(word.trim())) : [];
};

/** Why a field would not take a value, as far as that can be told without touching it. */
const objection = (field, value) => {
  if (field.localName === 'select') {
    const options = optionsFor(field, value);
    const labels = [...field.options].slice(0, 20).map((option) => JSON.stringify(option.label));
    if (options.includes(undefined)) return `has no option ${JSON.stringify(value)}; it has ${labels.join(', ')}${field.length > 20 ? ', ...' : ''}`;
    return options.some((option) => option.matches(':disabled')) ? `has its option ${JSON.stringify(value)} disabled` : null;
  }
  if (field.isContentEditable) return null;
  const isTyped = !(field.type in FORMATS) && field.type !== 'number';
  if (isTyped && field.maxLength >= 0 && value.length > field.maxLength) return `takes at most ${field.maxLength} characters, not ${value.length}`;
  if (field.localName === 'textarea') return null;
  if (/[\r\n]/.test(value)) return 'takes one line';
  const probe = document.createElement('input');
  for (const name of ['type', 'min', 'max', 'step']) probe.setAttribute(name, field.getAttribute(name) ?? '');
  probe.value = value;
  const isKept = {
    color: () => /^#[0-9a-f]{6}$/i.test(value),
    range: () => value.trim() !== '' && Number(probe.value) === Number(value),
  }[field.type] ?? (() => isTyped || probe.value !== '' || value === '');
  const scale = field.type === 'range' ? ` from ${field.min || 0} to ${field.max || 100} in steps of ${field.step || 1}` : '';
  return isKept() ? null : `takes ${FORMATS[field.type] ?? 'a number'}${scale}, not ${JSON.stringify(value)}`;
};

/** The label of the option that has a value, if another option shows that value as its label. */
const misleadingLabel = (field, value) => {
  const [chosen] = field.localName === 'select' ? optionsFor(field, value) : [];
  return chosen && chosen.label !== value && [...field.options].some((option) => option.label === value) ? chosen.label : null;
};

const inspect = (node, value) => {
  if (!node.isConnected) return { is_gone: true };
  const field = fieldOf(node);
  const isReadOnly = field.getAttribute('aria-readonly') === 'true' || (field.readOnly && !toggleOf(field));
  const why = obstacle(field, true) ?? (isReadOnly ? 'is read-only' : null);
  if (why) return { why };
  if (toggleOf(field)) return { kind: 'toggle', is_radio: field.matches('[type=radio], [role=radio]') };
  if (field.type === 'file') return { why: 'takes files; use `upload`', is_final: true };
  if (!isEditable(field) || field.matches('[type=button], [type=submit], [type=reset], [type=image]')) {
    return { why: 'is not a field; use `click`', is_final: true };
  }
  const kind = field.localName === 'select' || field.type in FORMATS ? 'set' : 'text';
  const refusal = objection(field, value);
  // The options of a list are often still on their way.
  return refusal ? { why: refusal, is_final: field.localName !== 'select' } : { kind, is_password: isPassword(field), other_label: misleadingLabel(field, value) };
};

helve.toggle = (node) => (node.isConnected ? toggleOf(fieldOf(node)) : null);

const takeFocus = async (field) => {
  // A frame remembers its active element while another frame has the focus.
  if (window === top && focused(field) === field) return true;
  field.focus();
  await tick();
  return field.isConnected && holds(field, focused(field) ?? document.documentElement);
};

helve.focus = (node) => takeFocus(fieldOf(node));

/** Selects all that a field holds, and lets text through to it alone. Gives what that is. */
const selectAll = async (field) => {
  if (!(await takeFocus(field))) return null;
  if (field.isContentEditable) {
    // An editor learns of a selection, and may move it, when it is next drawn.
    await frame();
    getSelection().selectAllChildren(field);
    await frame();
  } else {
    field.select();
  }
  helve.arm(field, true);
  return valueOf(field);
};

/** What kind of field a node is, or why it cannot take a value. One for text is made ready for it. */
helve.prepare = async (node, value) => {
  const found = inspect(node, value);
  return found.kind === 'text' ? { ...found, selected: await selectAll(fieldOf(node)) } : found;
};

/** Sets a field as its own picker would. Gives the value that it should then hold. */
helve.set = (node, value) => {
  const field = fieldOf(node);
  const before = valueOf(field);
  if (field.localName === 'select') {
    const chosen = optionsFor(field, value);
    if (field.multiple) for (const option of field.options) option.selected = chosen.includes(option);
    else chosen[0].selected = true;
  } else {
    field.value = value;
  }
  const after = valueOf(field);
  if (after !== before) announce(field);
  return after;
};

/** Ends any watch, and gives whether it stopped input and what the field holds once the page has reacted. */
helve.read = async (node) => {
  const wasStopped = await helve.disarm();
  const field = node.isConnected && fieldOf(node);
  return [wasStopped, field ? { value: valueOf(field), complaint: field.validationMessage ?? '' } : null];
};

/** The list that drops down to show a node, if it is an option of one. */
const listOf = (node) => {
  const select = node.localName === 'option' ? node.closest('select') : null;
  return select && !select.multiple && select.size <= 1 ? select : null;
};

/** Chooses such an option, or says why not. */
helve.choose = async (node) => {
  const select = node.isConnected && listOf(node);
  if (!select) return 'has left its list';
  const why = obstacle(select, true) ?? (node.matches(':disabled') ? 'is disabled' : null);
  if (why) return why;
  select.focus();
  if (!node.selected) {
    node.selected = true;
    announce(select);
  }
  for (let looks = 0; looks < 30 && node.isConnected && !node.selected; looks++) await frame();
  return node.isConnected && !node.selected ? 'was chosen, but the page put another in its place' : null;
};

/** Gives files to a file field. Says why not, or false if the node is no such field. */
helve.attach = (node, files) => {
  const field = fieldOf(node);
  if (field.type !== 'file') return false;
  if (isDisabled(field)) return 'is disabled';
  if (files.length > 1 && !field.multiple) return 'takes one file';
  const transfer = new DataTransfer();
  for (const { name, kind, base64 } of files) {
    const bytes = Uint8Array.fromBase64?.(base64) ?? Uint8Array.from(atob(base64), (c) => c.charCodeAt(0));
    transfer.items.add(new File([bytes], name, { type: kind }));
  }
  field.files = transfer.files;
  announce(field);
  return true;
};
