// Plays the browser's side of CDP for helve's sessions, with a browser that holds only the
// tabs that a session opened, their popups, and those that the person gave it. No other tab
// can be listed, attached to or closed, and nothing that reaches all sites is passed on.

const HOST = 'io.helve.browser';

/** What a session may ask of one of its own tabs. */
const TAB_DOMAINS = ['Accessibility', 'DOM', 'DOMSnapshot', 'Emulation', 'Fetch', 'Input', 'Inspector', 'Log', 'Page', 'Runtime'];
const TAB_METHODS = ['Network.enable', 'Network.getResponseBody', 'Target.setAutoAttach'];

let port = null;

/** By client: the start of a message that is still coming. The newest client is last. */
const clients = new Map();

/** By tab id: `{client, targetId}`. A tab that was given while no session ran has no client. */
const tabs = new Map();

/** The tab that each frame's session is in. */
const frames = new Map();

const sessionOf = (tabId) => `tab-${tabId}`;

const send = (client, message) => port?.postMessage({ client, message });

const badge = (tabId, text) => chrome.action.setBadgeText({ tabId, text }).catch(() => {});

const infoOf = async (tabId) => {
  const target = (await chrome.debugger.getTargets()).find((target) => target.tabId === tabId && target.type === 'page');
  return target && { targetId: target.id, type: 'page', title: target.title, url: target.url };
};

const attach = async (client, tabId) => {
  await chrome.debugger.attach({ tabId }, '1.3');
  const targetInfo = await infoOf(tabId);
  tabs.set(tabId, { client, targetId: targetInfo.targetId });
  badge(tabId, 'on');
  send(client, { method: 'Target.attachedToTarget', params: { sessionId: sessionOf(tabId), targetInfo } });
  return targetInfo.targetId;
};

const forget = (tabId) => {
  const client = tabs.get(tabId)?.client;
  tabs.delete(tabId);
  for (const [session, owner] of frames) if (owner === tabId) frames.delete(session);
  badge(tabId, '');
  if (client) send(client, { method: 'Target.detachedFromTarget', params: { sessionId: sessionOf(tabId) } });
};

const release = (tabId) => {
  forget(tabId);
  chrome.debugger.detach({ tabId }).catch(() => {});
};

const tabsOf = (client) => [...tabs].filter(([, tab]) => tab.client === client).map(([tabId]) => tabId);

const ownTab = (client, isIt) => {
  const tabId = tabsOf(client).find(isIt);
  if (tabId === undefined) throw new Error('that is not a tab of this session');
  return tabId;
};

const BROWSER_METHODS = {
  // Each tab holds its own requests.
  'Fetch.enable': () => ({}),
  'Target.setAutoAttach': async (client) => {
    await Promise.allSettled(tabsOf(null).map((tabId) => attach(client, tabId)));
    return {};
  },
  'Target.getTargets': async (client) => ({ targetInfos: (await Promise.all(tabsOf(client).map(infoOf))).filter(Boolean) }),
  'Target.createTarget': async (client) => {
    const blank = { url: 'about:blank' };
    const tab = await chrome.tabs.create({ ...blank, active: false }).catch(async () => (await chrome.windows.create(blank)).tabs[0]);
    return { targetId: await attach(client, tab.id) };
  },
  'Target.closeTarget': async (client, { targetId }) => {
    await chrome.tabs.remove(ownTab(client, (tabId) => tabs.get(tabId).targetId === targetId));
    return {};
  },
};

const perform = async (client, { sessionId, method, params }) => {
  if (!sessionId && Object.hasOwn(BROWSER_METHODS, method)) return BROWSER_METHODS[method](client, params);
  if (!sessionId || !(TAB_DOMAINS.includes(method.split('.')[0]) || TAB_METHODS.includes(method))) {
    throw new Error("the person's own browser does not offer that");
  }
  const tabId = ownTab(client, (tabId) => sessionOf(tabId) === sessionId || frames.get(sessionId) === tabId);
  return chrome.debugger.sendCommand(frames.has(sessionId) ? { tabId, sessionId } : { tabId }, method, params);
};

const receive = async ({ client, piece, more, left }) => {
  if (left) {
    clients.delete(client);
    return tabsOf(client).forEach(release);
  }
  const text = (clients.get(client) ?? '') + piece;
  clients.set(client, more ? text : '');
  if (more) return;
  const command = JSON.parse(text);
  try {
    send(client, { id: command.id, result: (await perform(client, command)) ?? {} });
  } catch (error) {
    send(client, { id: command.id, error: { message: error.message } });
  }
};

const connect = () => {
  if (port) return;
  port = chrome.runtime.connectNative(HOST);
  port.onMessage.addListener(receive);
  port.onDisconnect.addListener(() => {
    // Reading it keeps the browser from logging that no host is installed yet.
    void chrome.runtime.lastError;
    port = null;
    clients.clear();
    [...tabs.keys()].forEach(release);
  });
};

/** Gives a tab to the newest session, or keeps it for the next. A second time takes it back. */
async function toggle({ id }) {
  connect();
  if (tabs.has(id)) return release(id);
  const client = [...clients.keys()].pop();
  if (client) return attach(client, id);
  tabs.set(id, { client: null });
  badge(id, 'on');
}

chrome.action.onClicked.addListener(toggle);

chrome.debugger.onEvent.addListener(({ tabId, sessionId }, method, params) => {
  const client = tabs.get(tabId)?.client;
  if (!client) return;
  if (method === 'Target.attachedToTarget') frames.set(params.sessionId, tabId);
  if (method === 'Target.detachedFromTarget') frames.delete(params.sessionId);
  // A navigation clears the badge.
  if (method === 'Page.frameNavigated') badge(tabId, 'on');
  send(client, { sessionId: sessionId ?? sessionOf(tabId), method, params });
});

chrome.debugger.onDetach.addListener(({ tabId }) => forget(tabId));
chrome.tabs.onRemoved.addListener(forget);

chrome.webNavigation.onCreatedNavigationTarget.addListener(({ sourceTabId, tabId }) => {
  const client = tabs.get(sourceTabId)?.client;
  if (client) attach(client, tabId).catch(() => {});
});

// The host may be installed after the extension, or may have been ended.
chrome.alarms.create('connect', { periodInMinutes: 0.5 });
chrome.alarms.onAlarm.addListener(connect);
chrome.runtime.onStartup.addListener(connect);
connect();
