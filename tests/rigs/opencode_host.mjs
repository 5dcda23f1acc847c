// Plays OpenCode's part for its plugin: opencode_host.mjs PLUGIN, with one recorded row per line on stdin.
// Prints what the plugin sends to the hook, each with the time of the row that caused it.
import childProcess from "node:child_process"
import { EventEmitter } from "node:events"
import { readFileSync } from "node:fs"
import { syncBuiltinESMExports } from "node:module"

let now = 0
childProcess.spawn = () => {
  const hook = new EventEmitter()
  hook.stdin = new EventEmitter()
  hook.stdin.end = (payload) => {
    console.log(JSON.stringify({ t: now, payload: JSON.parse(payload) }))
    hook.emit("close")
  }
  return hook
}
syncBuiltinESMExports()

const source = readFileSync(process.argv[2], "base64")
const plugin = await (await import(`data:text/javascript;base64,${source}`)).Tailbell({ directory: "/home/ada/proj" })
for (const row of readFileSync(0, "utf8").trim().split("\n").map(JSON.parse)) {
  now = row.t
  await (row.argv[0] === "dispose" ? plugin.dispose() : plugin.event({ event: row.payload }))
  await new Promise(setImmediate)
}
