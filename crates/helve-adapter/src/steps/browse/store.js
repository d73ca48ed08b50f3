async (framework, name, action, args) => {
  const app = (document.querySelector('#app, [data-v-app]') ?? {}).__vue_app__;
  const { $pinia, $store } = app?.config.globalProperties ?? {};
  const store = framework === 'vuex' ? undefined : $pinia?._s.get(name);
  if (store) await store[action](...args);
  else if ($store && framework !== 'pinia') await $store.dispatch(`${name}/${action}`, ...args);
  else throw new Error(`the page has no store called ${name}`);
}
