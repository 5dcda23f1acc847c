// Plays an agent's part for its plugin: plugin_host.mjs PLUGIN AGENT, with one recorded row per line on stdin.
// Prints what the plugin sends to the hook, each with the time of the row that caused it.
import childProcess from "node:child_process"
import { EventEmitter, on } from "node:events"
import { readFileSync } from "node:fs"
import { syncBuiltinESMExports } from "node:module"

const FOLDER = "/home/ada/proj"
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

// Each starts the plugin, and returns the function that hands it a row.
const HOSTS = {
  async opencode(plugin) {
    plugin.setup({}) // version 1 calls that too, with little in it
    const hooks = await plugin.server({ directory: FOLDER })
    return (row) => (row.argv[0] === "dispose" ? hooks.dispose() : hooks.event({ event: row.payload }))
  },

  // One copy for each open folder, and each sees every event.
  async opencode2(plugin) {
    const [bus, sessions] = [new EventEmitter(), new Map()]
    async function* subscribe({ signal }) {
      for await (const [event] of on(bus, "event", { signal })) yield event
    }
    const session = { get: async ({ sessionID }) => sessions.get(sessionID) }
    const stops = [FOLDER, "/home/ada/other"].map((directory) => plugin.setup({ location: { directory }, event: { subscribe }, session }))
    return ({ argv, payload }) => {
      if (argv[0] === "cleanup") return Promise.all(stops.map((stop) => stop()))
      if (payload.type === "session.created") sessions.set(payload.data.sessionID, payload.data)
      bus.emit("event", payload)
    }
  },

  async pi(plugin) {
    const handlers = new Map()
    plugin({ on: (name, handler) => handlers.set(name, handler) })
    return ({ payload, session }) => handlers.get(payload.type)?.(payload, { cwd: FOLDER, sessionManager: { getSessionId: () => session } })
  },
}
HOSTS.kilo = HOSTS.opencode

const source = readFileSync(process.argv[2], "base64")
const hand = await HOSTS[process.argv[3]]((await import(`data:text/javascript;base64,${source}`)).default)
for (const row of readFileSync(0, "utf8").trim().split("\n").map(JSON.parse)) {
  now = row.t
  await hand(row)
  await new Promise(setImmediate)
}
