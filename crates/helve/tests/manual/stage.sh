# shellcheck shell=bash
# What the manual's examples suppose. cli/manual.rs sources this with a page's path, in an empty
# home, and then calls `example` for each command or block of that page.
#
# ROOT is the checkout. WEB is a server on loopback that stands in for every site, and OPENAI and
# ANTHROPIC are scripted models that take KEY.

set -eo pipefail
page=$(basename "$1" .md) log=~/.log built=$(dirname "$HELVE")
modules=$ROOT/target/js-tools/node_modules adapters=~/.helve/adapters
exec >"$log/stage" 2>&1
mkdir -p ~/.web ~/.local/bin "$adapters"
export PATH=~/.local/bin:$built:$PATH:/usr/sbin GIT_ALLOW_PROTOCOL=file
# A request for a real service meets a proxy that turns it down.
export http_proxy=$WEB https_proxy=$WEB no_proxy=127.0.0.1,localhost
export OPENAI_BASE_URL=$OPENAI/v1 OPENAI_API_KEY=$KEY
export UAH_LLM_BASE_URL=$OPENAI/v1

leave() {
  for session in shop work mine; do helve browser session stop $session || true; done
  helve sources stop
}
trap 'leave &>/dev/null' EXIT

put() { mkdir -p "$(dirname "$1")" && cat >"$1"; }
serve() { cat >~/.web/"${1//\//_}"; }
program() { printf '#!/bin/sh\n%s\n' "$2" | put "$1" && chmod +x "$1"; }
fill() { text=${text//"$1"/"$2"}; }
eventually() { for _ in {1..600}; do "$@" && return || sleep 0.1; done; false; }
listens() { eventually curl -so /dev/null "http://127.0.0.1:$1/"; }
on_loopback() { sed -E "s#https://(api\.github\.com|shop\.example|(api\.)?example\.com)#$WEB#g"; }

# The first block of another page that is in this language.
block_of() { sed -n "/^\`\`\`$2/,/^\`\`\`\$/{/^\`\`\`\$/q;/^\`/!p}" "$ROOT/docs/$1.md"; }

# Hides a bundled adapter behind a copy that asks WEB.
bundled() { sed -E "s#url: https://[^/]+#url: $WEB#" "$ROOT/adapters/$1.yaml" | put "$adapters/$1.yaml"; }

hackernews() {
  bundled hackernews/top
  serve /v0/topstories.json <<<'[1, 2, 3]'
  for id in 1 2 3; do
    serve /v0/item/$id.json <<<"{\"id\": $id, \"title\": \"Story $id\", \"score\": 9, \"by\": \"ada\"}"
  done
}

# Makes a repository here, with this many commits by Ada.
commits() {
  git init -qb main
  for ((n = 1; n <= $1; n++)); do
    printf 'commit refs/heads/main\ncommitter Ada <ada@example.com> %s +0000\ndata <<.\nChange %s\n.\n' $n $n
  done | git fast-import --quiet
  echo '*' >.git/info/exclude
}

# A repository with one adapter, in this folder of it.
pack() {
  block_of adapters yaml | on_loopback | put "$1/$2/repos/search.yaml"
  git -C "$1" init -q && git -C "$1" add .
  git -C "$1" -c user.name=Ada -c user.email=ada@example.com commit -qm Start
  git -C "$1" tag v0.400.2
}

repos() {
  block_of adapters yaml | on_loopback | put "$adapters/repos/search.yaml"
  serve /search/repositories <<<'{"items": [{"full_name": "a/yaml", "stargazers_count": 7, "description": "A parser"}]}'
}

shop() {
  serve /api/items <<<'{"items": [{"id": 1, "title": "Ash handle"}, {"id": 2, "title": "Hickory handle"}]}'
  serve / <<'END'
<title>Shop</title><h1>Handles</h1><input aria-label=Search>
<button style="position: fixed; left: 892px; top: 44px; width: 40px; height: 40px">🔍</button>
<script>fetch("/api/items?q=ash")</script>
END
  serve /order <<'END'
<title>Order</title><a href=/>Shop</a> <a href=/>Heads</a> <a href=/>Handles</a> <a href=/>Wedges</a>
<label>Item <input id=item></label> <label><input type=checkbox> Gift</label>
<button onclick="said.append(`Ordered ${item.value}`)">Order</button><p id=said></p>
<script>fetch("/api/items?q=ash")</script>
END
  jq -n --arg url "$WEB/api/items?q=ash" --rawfile text ~/.web/_api_items '{log: {entries: [{
    request: {method: "GET", url: $url},
    response: {status: 200, content: {mimeType: "application/json", text: $text}}}]}}' >shop.har
}

# Has the command run on a terminal, where a person who sees these words presses these keys.
attended() { text="python3 \"\$ROOT/crates/helve/tests/manual/person.py\" ${1@Q} ${2@Q} ${text@Q}"; }

case $page in
README)
  hackernews && shop && bundled wikipedia/search
  jq -r '.log.entries[0].response.content.text' "$ROOT/adapters/wikipedia/search.har" | serve /w/api.php
  cp "$modules/@readme/oas-examples/3.0/yaml/petstore.yaml" .
  ;;
CONTRIBUTING) serve /search <<<'{"items": [{"id": 1, "title": "Ash handle"}]}' ;;
adapters | recording) repos ;;
browser)
  put order.html <<<'<title>Order</title><input aria-label=Name><button onclick="said.textContent = `Saved`">Save</button><p id=said>'
  ;;
commands)
  hackernews && commits 900
  echo '{"revision": "main", "limit": 3}' >args.json
  ;;
delivery | runs) hackernews ;;
learning | models | sessions) shop ;;
security)
  put "$adapters/repos/delete.yaml" <<END
helve: 1
operation_effect: destructive
args: { name: { required: true, positional: true } }
pipeline: [{ fetch: { method: DELETE, url: "$WEB/repos/\${{ args.name }}" } }]
END
  ;;
sources)
  cp "$modules/@readme/oas-examples/3.0/yaml/petstore.yaml" .
  mkdir notes && pack team/adapters.git . && pack Uni-CLI src/adapters
  block_of adapters yaml | on_loopback | put adapters/mine/search.yaml
  echo '{"name": "axe"}' | tee package.json item.json | serve /items/7
  serve /items <<<'[]'
  serve /openapi.json <<'END'
{"openapi": "3.0.3", "info": {"title": "Shop", "version": "1"}, "servers": [{"url": "/"}], "paths": {
  "/items": {"get": {"operationId": "listItems",
    "parameters": [{"name": "tags", "in": "query", "schema": {"type": "array", "items": {"type": "string"}}}]}},
  "/items/{id}": {"put": {"operationId": "putItem",
    "parameters": [{"name": "id", "in": "path", "required": true, "schema": {"type": "integer"}}],
    "requestBody": {"content": {"application/json": {"schema": {"type": "object",
      "properties": {"id": {"type": "integer"}, "name": {"type": "string"}}}}}}}}}}
END
  program .local/bin/gh 'echo "12 Fit the handle"' && program tools/lint true
  program .local/bin/npx "shift; package=\$1; shift; exec node '$modules'/\$package/dist/index.js \"\$@\""
  program .local/bin/db-server 'exec jq -c --unbuffered -f ~/db.jq'
  put db.jq <<'END'
select(.id != null) | {jsonrpc, id} + ({
  initialize: {result: {protocolVersion: "2025-06-18", capabilities: {tools: {}}, serverInfo: {name: "db", version: "1"}}},
  "tools/list": {result: {tools: [{name: ("list_tables", "describe_table"), inputSchema: {type: "object"}}]}}
}[.method] // {error: {code: -32601, message: "No such method"}})
END
  echo '{"mcpServers": {"tables": {"command": "db-server"}}}' >.claude.json
  export DB_URL=sqlite:shop.db
  ;;
esac

# Does what the reader would have done before a command, and fills in its placeholders.
prepare() {
  case "$page: $text" in
  *': helve agent -i '*) attended 'Say what' $'\4' ;;
  *': helve browser "'*) attended Done $'\4' ;;
  *'open example.com' | *'open example.com '* | *'open shop.example')
    fill 'open example.com' "open $WEB" && fill 'open shop.example' "open $WEB"
    ;;&
  'README: helve compute'*) helve compute launch mousepad ;;
  'README: helve repair'*)
    helve shop items ash
    serve /api/items <<<'{"found": [{"id": 1, "title": "Ash handle"}, {"id": 2, "title": "Hickory handle"}]}'
    ;;
  'README: helve agent '* | 'agent: helve agent "Summ'*)
    mkdir -p ~/code/app && cd ~/code/app && git init -q && echo one >notes && git add notes && echo two >notes
    claims=$(jq -jn '{exp: (now + 9000 | floor)} | @base64 | gsub("="; "")')
    put ~/.codex/auth.json <<<"{\"auth_mode\": \"chatgpt\", \"tokens\": {\"access_token\": \"h.$claims.s\", \"account_id\": \"a\"}}"
    chmod 600 ~/.codex/auth.json
    ;;
  'CONTRIBUTING: helve add'*) on_loopback <adapters/shop/items.yaml >edited && mv edited adapters/shop/items.yaml ;;
  'agent: '*MODEL*) fill MODEL m && text="UAH_LLM_BASE_URL=$ANTHROPIC ANTHROPIC_API_KEY=$KEY $text" ;;
  'agent: '*RUN*) fill RUN "$(find ~/.helve/agent/runs -mindepth 1 -printf %f -quit)" ;;
  'browser: helve browser act'*)
    helve browser session start shop && helve browser open ./order.html && helve browser snapshot --filter interactive
    ;;
  'commands: '*HANDLE*)
    handle=${handle:-$(grep -oP 'helve result \K[\w-]+' "$last" | tail -n 1)}
    fill HANDLE "$handle"
    ;;
  'desktop: '*'type @e9'*) fill @e9 "$(grep -oP '@e\d+(?= textarea)' "$last")" ;;
  'desktop: helve compute act'*) helve compute press ctrl+n --app mousepad ;;
  'learning: helve learn shop --url'*) rm -r "$adapters/shop" ;;
  'learning: helve learn shop -s'*)
    rm -r "$adapters/shop" && helve browser -s work open "$WEB/order" && helve browser -s work fill Item wedge
    ;;
  'learning: helve browser -s work open'*) helve browser session stop work ;;
  'learning: helve browser -s work click'*) helve browser -s work snapshot --filter interactive ;;
  'models: export'*) fill ... "$KEY" ;;
  'repair: helve shop items') text="if $text; then false; fi" ;;
  'sdk: NOTES_URL='*) listens "$(grep -oP '1:\K\d+' <<<"$text")" ;;
  'serving: helve mcp serve --port'*)
    port=$(grep -oP 'port \K\d+' <<<"$text") && text="{ $text"$'\n'"} & listens $port"
    ;;
  'sessions: '*'--provider chrome'*)
    TMPDIR=~ chromium --headless --no-sandbox --no-first-run --disable-background-networking \
      --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' --password-store=basic \
      --user-data-dir="$HOME/.config/chromium" --remote-debugging-port=0 --load-extension="$(cat "$last")" &
    is_connected() { helve browser native-host status -f json | jq -e .data.connected; }
    eventually is_connected
    ;;
  'sources: helve add git'*)
    fill https://example.com "file://$HOME" && fill https://github.com/olo-dot-io "file://$HOME"
    attended '[N]o: ' $'y\n'
    ;;
  'sources: helve add mcp tracker'*)
    helve mcp serve --port 0 &>"$log/tracker" &
    fill https://tracker.example/mcp "$(eventually grep -om1 'http://[0-9.:]*/mcp' "$log/tracker")"
    ;;
  esac
  text=$(on_loopback <<<"$text")
  [[ $text != *https://* ]] || { echo "Nothing stands in for this address." && false; }
}

lints() { put "$log/lint/site/command.yaml" && helve lint "$log/lint"; }
decides() { helve policy check "${@:2}" --pluck rule | grep -x "$1"; }

# Gives a block that holds no commands to what reads it, or prints the output that it shows.
check() {
  local head=$'helve: 1\ndescription: An example\noperation_effect: unknown_write\n'
  case "$page $kind: $text" in
  'adapters yaml: helve: 1'*) lints <<<"$text" ;;
  'adapters yaml: - '*) lints <<<"${head}args: { query: {}, digit: {} }"$'\npipeline:\n'"$text" ;;
  'adapters yaml: '*) lints <<<"$head$text"$'\npipeline: [{ fetch: { url: "https://api.github.com/" } }]' ;;
  'commands json: '*)
    helve git status -f json | jq -e --argjson shown "$text" '.meta.duration_ms = $shown.meta.duration_ms | . == $shown'
    ;;
  'delivery json: '*)
    fill run-delivery-01J... "$(helve hackernews top --limit 3 --record -f json | jq -r .meta.run_id)"
    put spec.json <<<"$text" && helve delivery assess spec.json -f json | grep '"delivered"'
    ;;
  'desktop json: '*)
    put ~/.helve/permission-rules.json <<<"{\"schema_version\": \"2\", \"default\": \"allow\", \"rules\": [$text]}"
    { helve compute clipboard-read 2>&1 || true; } | grep no-vault
    ;;
  'learning yaml: '*) diff <(on_loopback <<<"$text") <(sed '/^pipeline:/,$!d; /- evaluate:/d' "$adapters/shop/order.yaml") ;;
  'models yaml: '*)
    put ~/.helve/models.yaml <<<"$text"
    [[ $(helve browser models | grep -c 'anthropic:claude-opus-6\|chat:my-model') == 2 ]]
    ;;
  'recording text: message'*)
    block_of adapters yaml | sed 's#github.com/search/repositories#example.com/search#; /per_page/d' | put "$adapters/other/search.yaml"
    block_of recording json | sed 's#github.com/[^"]*#example.com/search?q=yaml#' >search.har
    { helve other search toml --replay search.har -f json 2>&1 || true; } |
      jq -r '.error | "message:    \(.message)\nsuggestion: \(.suggestion)"'
    ;;
  'recording json: '*)
    on_loopback <<<"$text" >"$adapters/repos/search@empty.har"
    helve test repos | grep '^ok.*@empty' && rm "$adapters/repos/search@empty.har"
    ;;
  'recording text: ok'*)
    jq '.log._helve.data[0].stars = 8' "$adapters/repos/search.har" >"$adapters/repos/search@top.har"
    if helve test repos; then false; fi
    ;;
  'sdk json: '*)
    alike() { jq -c '(.[] | objects | (.capabilityId, .value) | values) = 0'; }
    diff <(alike <<<"$text") <({ notes add --mode local --title Tea && notes add --mode local; } 2>/dev/null | alike)
    ;;
  'security json: '*)
    rm ~/.helve/permission-rules.yaml && put ~/.helve/permission-rules.json <<<"$text"
    decides read-the-wiki wikipedia search ash
    decides small-pages hackernews top --limit 51
    ;;
  'serving nginx: '*)
    paths=$(printf '%s_temp_path .; ' client_body proxy fastcgi uwsgi scgi)
    put nginx.conf <<<"pid nginx.pid; events {} http { access_log off; $paths $text }"
    nginx -t -e stderr -p ~ -c ~/nginx.conf
    ;;
  *' text: '* | *' diff: '*) ;;
  *) echo "Nothing reads this block: add it to stage.sh, or to unrun.txt." && false ;;
  esac
}

example() {
  local line=$1 kind=$2 text=$3
  printf %s "$line" >"$log/line" && : >"$log/stage"
  if [[ $kind == sh || $kind == console ]]; then
    prepare &>>"$log/stage"
    eval "$text" &>"$log/$line"
  else
    check &>"$log/$line"
  fi
  last=$log/$line
}
