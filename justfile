# `scripts/test` sets up what these recipes need, then runs `just check`.

set shell := ["bash", "-euo", "pipefail", "-c"]

export PATH := justfile_directory() / ".tools/bin" + ":" + env("PATH")

# Guests use the toolchain from `scripts/setup`, if the stock one lacked a Wasm target.
# The host always uses the stock one.
wasm := 'PATH="$PWD/.tools/rust-wasm/bin:$PATH"'

# The tests look for components here. With one directory and profile, guests share dependencies.
guest_dir := 'CARGO_TARGET_DIR="$PWD/target/guests" CARGO_PROFILE_DEV_DEBUG=false'
guest_workspaces := "guest-sdk/rust guest-sdk/rust/http example-interceptors/standard tests/guests"
peers := "tests/peers"
# The binary, the wheel and the npm package all come from these, so they share one build of wasmtime.
release := "--locked --package hookcell-cli --package hookcell-python --package hookcell-node"
rust_plugins := "example-interceptors/rust-read-only-sql tests/languages/rust tests/http/post-rust"

[private]
default:
    @{{ quote(just_executable()) }} --list --unsorted

# Everything that CI checks, quickest first
check: format-check pack-check console-check lint test

# Format every Rust workspace
format *flags:
    for dir in . fuzz {{ guest_workspaces }} {{ rust_plugins }} {{ peers }}; do cargo fmt --all --manifest-path $dir/Cargo.toml {{ flags }}; done
    rustfmt --edition 2024 {{ flags }} host/cli/templates/rust/src/lib.rs

[private]
format-check: (format "--check")

# Lint every language, with clippy on each Rust workspace
lint: lint-layers lint-shell lint-python lint-javascript lint-node lint-console lint-c lint-go
    for dir in {{ guest_workspaces }} {{ rust_plugins }} {{ peers }}; do {{ guest_dir }} cargo clippy --workspace --all-targets --locked --manifest-path $dir/Cargo.toml -- -D warnings; done
    {{ guest_dir }} cargo clippy --all-targets --locked --manifest-path fuzz/Cargo.toml -- -D warnings
    cargo clippy --workspace --all-targets --locked -- -D warnings

# Check that the runtime's imports point downwards and form no cycle
lint-layers:
    python3 scripts/check_layers.py host/runtime/src

# Run shellcheck on the scripts
lint-shell:
    .tools/bin/shellcheck --external-sources --source-path=SCRIPTDIR $(grep -rlE '^#!/.*bash|^# shellcheck shell' .ci container fuzz/run scripts tests/manual --exclude='*.py*')

# Run eslint on all JavaScript and TypeScript, and tsc on the guest SDK and the TypeScript plugins
lint-javascript:
    .tools/bin/eslint --config guest-sdk/javascript/eslint.config.js --max-warnings 0 guest-sdk/javascript tests/languages/sameness {example-interceptors,host/cli/templates,tests/languages}/{java,type}script* tests/http/post-typescript/index.ts tests/mcp/*.cjs tests/agents/*.mjs host/adapters/src/agents/opencode/plugin.mjs
    for project in guest-sdk/javascript{,/build}; do .tools/bin/tsc --project $project; done

# Run prettier, eslint and tsc on the npm package
lint-node:
    cd host/node && npx --no -- prettier --log-level warn --check lib tests *.mjs
    .tools/bin/eslint --config host/node/eslint.config.mjs --max-warnings 0 host/node tests/benchmarks/bindings
    cd host/node && npx --no -- tsc && npx --no -- tsc --project tests

# Run prettier, eslint and tsc on the console's page
lint-console:
    cd host/adapters/console && npx --no -- prettier --log-level warn --check . '!dist' && npx --no -- tsc
    .tools/bin/eslint --config host/adapters/console/eslint.config.js --max-warnings 0 host/adapters/console

# Run ruff on all Python code, and mypy on the host package, the guest SDK and its plugins
lint-python:
    .tools/bin/ruff format --check .
    .tools/bin/ruff check .
    .tools/bin/mypy --strict --python-executable .tools/python-host/bin/python host/python/hookcell scripts/{check_layers,fetch_corpora,third_party_notices}.py
    MYPYPATH=host/python .tools/bin/mypy --strict --python-executable .tools/python-host/bin/python host/python/hatch_build.py tests/benchmarks/bindings/emit.py
    MYPYPATH=tests/agents .tools/bin/mypy --strict tests/agents/{copilot_cli,gateway,model,opencode}.py tests/benchmarks/gateway/*.py tests/manual/play.py
    .tools/bin/mypy --strict --python-executable .tools/mcp/python/bin/python tests/mcp/{bridge,loopback,secured}.py
    for dir in example-interceptors/python-* host/cli/templates/python tests/languages/python; do MYPYPATH=guest-sdk/python .tools/bin/mypy --strict $dir/plugin.py guest-sdk/python/hookcell_{guest,http}; done

# Check the format of all C code, and compile it with warnings as errors
lint-c:
    .tools/bin/clang-format --dry-run -Werror guest-sdk/c/*.[ch] example-interceptors/c-*/*.[ch] tests/http/post-c/*.c {host/cli/templates,tests/languages}/c/*.c
    # The SDK needs its generated bindings: the suite's build compiles it, with the same flags.
    mkdir -p target
    for file in example-interceptors/c-*/*.c {host/cli/templates,tests/languages}/c/*.c; do .tools/bin/zig cc --target=wasm32-wasi -O2 -Wall -Wextra -Werror -I tests/languages/c -c -o target/lint.o $file; done

go := 'PATH="$PWD/.tools/bin:$PATH" GOTOOLCHAIN=local CGO_ENABLED=0'

# Run gofmt and go vet on all Go code
lint-go:
    export {{ go }}; ! gofmt -l guest-sdk/go tests/http/post-go/*.go example-interceptors/go-* {host/cli/templates,tests/languages}/go 2>&1 | grep .
    export {{ go }} GOOS=wasip1 GOARCH=wasm; for dir in guest-sdk/go example-interceptors/go-* tests/languages/go; do go vet -C $dir .; done; go vet -C tests/languages/go "$PWD/host/cli/templates/go/guard.go"

# Run the Go example's unit tests, natively
test-go:
    export {{ go }}; go test -C example-interceptors/go-result-cap .

# Run every unit test, integration test and doctest
test: test-setup test-guests test-python-sdk test-javascript-sdk test-go test-host test-python test-node

# Run the host's tests, or those whose names hold a filter
test-host *filter: guests
    cargo test --workspace --locked {{ filter }}

# Run the Python package's tests, on a debug build of its native part
test-python *flags: guests
    @# With the tests, so that it shares their build of the dependencies.
    cargo build --workspace --locked --lib --bins --tests
    rm -rf target/python && mkdir target/python && cp -R host/python/hookcell target/python/
    cp target/debug/lib_native.so target/python/hookcell/_native.abi3.so
    PYTHONPATH="$PWD/target/python" .tools/python-host/bin/python -B -m pytest --quiet host/python {{ flags }}

# Run the agent frameworks' scenarios in every way of calling and streaming (slow)
test-frameworks *flags:
    HOOKCELL_ALL_MODES=1 {{ quote(just_executable()) }} test-python -k frameworks {{ flags }}

# Run the npm package's tests, on a debug build of its native part
test-node *flags: node-package
    cd host/node && node --test --test-reporter=dot {{ flags }} tests/*.test.mjs

# Run them with version 7 of the AI SDK, in every mode. It needs Node 22 on the path (slow)
test-node-ai-7: node-package
    rm -rf target/node && mkdir target/node && cp -R host/node/{README.md,dist,package.json,tests} target/node/
    cd target/node && npm install --silent --ignore-scripts --save-dev ai@7.1.5 @ai-sdk/openai-compatible@3.0.103
    cd target/node && npx --no -- tsc --project tests && HOOKCELL_ALL_MODES=1 node --test --test-reporter=dot tests/*.test.mjs

[private]
node-package: guests
    cargo build --workspace --locked --lib --bins --tests
    HOOKCELL_PREBUILT=target/debug node host/node/build.mjs

# Check that `scripts/setup` names what a machine lacks
test-setup:
    .tools/python-host/bin/python -B -m pytest --quiet -p no:cacheprovider tests/setup

# Run the guests' unit tests and doctests, natively
test-guests:
    for dir in {{ guest_workspaces }}; do {{ guest_dir }} cargo test --workspace --locked --manifest-path $dir/Cargo.toml; done

# Run the Python guest SDK's unit tests, natively
test-python-sdk:
    cd guest-sdk/python && ../../.tools/python/bin/python -B -m unittest discover -s tests

# Run the JavaScript guest SDK's unit tests, natively
test-javascript-sdk:
    cd guest-sdk/javascript/tests && node --import ../testing/register.js --test *.test.js

# Build the components that the tests load
guests:
    {{ wasm }} {{ guest_dir }} scripts/cargo-wasm build --release --locked --manifest-path tests/guests/Cargo.toml

# Print the conformance report: the results of the Agent Hooks vectors, by part
conformance: guests
    cargo test --workspace --locked --test integration all_75_vectors -- --nocapture

# Rebuild the standard pack
pack:
    {{ wasm }} {{ guest_dir }} scripts/build-pack

# Fail if the standard pack is older than its sources
pack-check:
    scripts/build-pack --check

# Rebuild the console's page
console:
    node host/adapters/console/build.js

# Fail if the console's built page does not match its sources
console-check:
    node host/adapters/console/build.js --check

# Print the standard pack's figures, or only the parts named; `--list` also shows each fault (slow)
pack-figures *flags: corpora (measure "pack_figures" flags)

[private]
corpora:
    [[ -f target/corpora/test-output.jsonl ]] || .tools/python/bin/python -B scripts/fetch_corpora.py target/corpora

# Run the default policy on results and requests of the largest size, and print the times (slow)
large-check:
    cargo test --workspace --locked --test integration every_shape_passes_at_full_size -- --ignored --nocapture

# Time the console on a log of a million lines (slow: it writes 1 GB)
console-figures:
    cargo test --release --workspace --locked --test integration a_log_of_a_million_lines -- --ignored --nocapture

# Compare `builtin:rules` with CEL's conformance cases and with RE2, which it fetches (slow)
rules-conformance:
    [[ -d target/re2 ]] || .tools/python/bin/pip install --quiet --target target/re2 google-re2==1.1.20251105
    [[ -d target/cel-spec ]] || npm install --silent --ignore-scripts --prefix target/cel-spec @bufbuild/cel-spec@0.6.2
    cd target/cel-spec && node --print 'JSON.stringify(require("@bufbuild/cel-spec/testdata/conformance.js").tests)' >cases.json
    PYTHONPATH=target/re2 {{ guest_dir }} .tools/python/bin/python -B scripts/rules_conformance.py target/cel-spec/cases.json

# Run `builtin:rules` on results of 32 MiB, within its default deadline (slow)
rules-full-size:
    cargo test --workspace --locked --test integration pack::rules -- --ignored

# Run the MCP proxy and the service on the longest bursts and the largest results (slow)
test-servers:
    cargo test --workspace --locked --test integration -- --ignored mcp::bursts mcp::results serve::limits

# Drive the console in a real browser, which must be installed: Chromium on the path, or $CHROMIUM
test-console *flags: console-check
    @command -v "${CHROMIUM:-chromium}" >/dev/null || { echo "Chromium is missing: install it, or set CHROMIUM to its path" >&2; exit 1; }
    cargo build --workspace --locked --lib --bins --tests
    cd host/adapters/console && node --test --test-concurrency=1 {{ flags }} tests/*.test.js

# Drive the real Gemini CLI, Copilot CLI and OpenCode, which it installs; a filter picks tests (slow)
test-agents filter="": guests
    scripts/toolchains/agents --all
    cargo test --workspace --locked --test integration agents::clients::{{ filter }} -- --ignored --test-threads 2

# Build the archive, the wheel, the npm tarball and the container's build context, in dist/ (slow)
release:
    scripts/release

# Build a release, and check it and the installs from source outside the checkout; `--no-compile` is quicker (slow)
[positional-arguments]
install-check *flags: release
    scripts/install-check "$@"

# Measure Hookcell beside its peers, or only the parts named (slow)
bench *parts: guests peers
    if [[ "{{ parts }}" =~ ^$|gateway ]]; then {{ quote(just_executable()) }} gateway-peers; fi
    EXTISM_CACHE_CONFIG= {{ quote(just_executable()) }} measure peers {{ parts }}

# Load `hookcell serve` for so many seconds on each state store, with reloads going on (slow)
load seconds="60": (measure "load" seconds)

[private]
measure name *arguments:
    cargo build --release {{ release }} --package hookcell-benchmarks --lib --bins --bench {{ name }}
    cargo bench {{ release }} --package hookcell-benchmarks --bench {{ name }} -- {{ arguments }}

[private]
peers:
    [[ -d .tools/extism ]] || .tools/python/bin/pip install --quiet --no-deps --target .tools/extism extism-sys==1.41.0
    cargo build --release --locked --manifest-path {{ peers }}/Cargo.toml --target-dir target/peers --package native-pack
    {{ wasm }} cargo build --release --locked --manifest-path {{ peers }}/Cargo.toml --target-dir target/peers --package extism-reader --target wasm32-unknown-unknown

[private]
gateway-peers:
    [[ -d .tools/gateway-peers ]] || python3 -m venv "$(realpath .tools)/gateway-peers"
    .tools/gateway-peers/bin/pip install --quiet --disable-pip-version-check nemo-relay-cli-bin==0.10.4 'litellm[proxy]==1.108.22'

# Measure memory and deadlines under load; a divisor shortens the run (slow)
soak divisor="1": guests (measure "soak" divisor)

# Measure each language's size, load time and call time, or those of the languages named (slow)
languages *names: (measure "languages" names)

# Check what we ship for `advisories` (needs the RustSec database on GitHub) and `licenses`
deny *checks="advisories licenses":
    command -v cargo-deny >/dev/null || cargo install cargo-deny --locked --root .tools
    for dir in . guest-sdk/rust example-interceptors/standard; do cargo deny --locked --manifest-path $dir/Cargo.toml check --config deny.toml {{ checks }}; done

# Run each fuzz target, or those named, for so many seconds
fuzz seconds="60" *targets:
    fuzz/run {{ seconds }} {{ targets }}
