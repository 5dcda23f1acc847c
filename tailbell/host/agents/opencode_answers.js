// Answering from the desktop, for opencode.js. The waiting hook ends by itself with its prompt, or at once if
// answering is off. OpenCode does not wait for it, so its own dialog stays usable.

const MOST_CALLS = 100
const calls = new Map() // the latest tool calls by their ids, since a permission's event lacks the tool's input

// `readInput` is called once the call asks for permission, so that it gives what other plugins have made of the input.
function noteCall(id, readInput) {
  calls.delete(id)
  calls.set(id, readInput)
  if (calls.size > MOST_CALLS) calls.delete(calls.keys().next().value)
}

// Calls `reply` with the hook's decision, if it prints one.
function awaitAnswer(payload, reply) {
  if (!COMMANDS.waiting || process.platform === "win32" || !payload.type.endsWith(".asked")) return
  const { tool, source } = payload.properties
  const input = calls.get(tool?.callID ?? source?.id)?.()
  const start = () => {
    const hook = spawn(SHELL, ["-c", COMMANDS.waiting], { stdio: ["pipe", "pipe", "ignore"] })
    let printed = ""
    hook.stdout.setEncoding("utf8").on("data", (text) => (printed += text))
    hook.on("error", () => {}).on("close", harmless(() => printed && reply(JSON.parse(printed))))
    hook.stdin.on("error", () => {}).end(JSON.stringify({ ...payload, input }))
    hook.unref()
    hook.stdout.unref?.()
  }
  queue.then(harmless(start)) // once the ordinary hook has recorded the prompt
}
