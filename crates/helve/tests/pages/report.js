// What a page tells the test's server. helve is never the witness of its own success.
const report = (text) => fetch(`/report?text=${encodeURIComponent(text)}`, { keepalive: true });

/** A page of this server under its other name, which the browser takes for another site. */
const otherSite = (file) => `http://${location.hostname === 'localhost' ? '127.0.0.1' : 'localhost'}:${location.port}/${file}`;
