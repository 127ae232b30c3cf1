#!/usr/bin/env bash
# Copies the latest releases of the dashboard's libraries into the package, so that its users need no Node.js.
set -euo pipefail
vendor=$(cd "$(dirname "$0")/.." && pwd)/src/wardsight/site/web/static/vendor
cd "$(mktemp -d)"
npm install --silent --ignore-scripts preact @preact/signals htm uplot
cd node_modules
mkdir -p "$vendor"

# A browser finds a package by name only through an inline import map, which the content security policy forbids.
copy() {
  sed -E -e 's#from"preact"#from"./preact.js"#g' -e 's#from"(preact|@preact)/([a-z-]+)"#from"./\2.js"#g' \
    -e '/^\/\/# sourceMappingURL/d' "$1" >"$vendor/$2"
}
copy preact/dist/preact.mjs preact.js
copy preact/hooks/dist/hooks.mjs hooks.js
copy @preact/signals/dist/signals.mjs signals.js
copy @preact/signals-core/dist/signals-core.mjs signals-core.js
copy htm/dist/htm.mjs htm.js
copy uplot/dist/uPlot.esm.js uplot.js
copy uplot/dist/uPlot.min.css uplot.css

for name in preact @preact/signals @preact/signals-core htm uplot; do
  printf '==== %s %s ====\n\n%s\n\n' "$name" "$(node -p "require('./$name/package.json').version")" "$(cat "$name/LICENSE")"
done >"$vendor/LICENSES.txt"
