// Written by `tailbell install`, which overwrites any change. It passes OpenCode's events to
// tailbell's hook, in order, with each turn's start and end reported once.
import { spawn } from "node:child_process"

const COMMANDS = FILLED_IN_BY_INSTALL
const [SHELL, ...ARGUMENTS] =
  process.platform === "win32"
    ? ["powershell.exe", "-NoProfile", "-NonInteractive", "-Command", COMMANDS.powershell]
    : ["/bin/sh", "-c", COMMANDS.posix]
const DEADLINE_MS = 5000

function runHook(payload) {
  return new Promise((done) => {
    const hook = spawn(SHELL, ARGUMENTS, { stdio: ["pipe", "ignore", "ignore"], timeout: DEADLINE_MS, windowsHide: true })
    hook.on("error", done).on("close", done)
    hook.stdin.on("error", () => {}).end(JSON.stringify(payload))
  })
}

export const Tailbell = async ({ directory }) => {
  const mode = process.argv.find((word) => ["run", "serve", "web"].includes(word))
  const roots = new Map() // for each child session, the one that the user sees
  const turns = new Map() // for each session in a turn, the event that will have ended it if it goes idle now
  const seen = new Set()
  let queue = Promise.resolve()

  function send({ type, properties }) {
    const payload = { type, properties, mode, cwd: directory, parentID: roots.get(properties.sessionID) }
    queue = queue.then(() => runHook(payload)).catch(() => {})
  }

  function close(sessionID) {
    if (seen.delete(sessionID)) send({ type: "tailbell.closed", properties: { sessionID } })
  }

  function onStatus(event, session) {
    const status = event.properties.status.type
    if (status === "busy") {
      if (!turns.has(session)) send(event)
      seen.add(session)
      turns.set(session, undefined) // it went on after any error or refusal
    } else if (status === "idle" && turns.has(session)) {
      send(turns.get(session) ?? event)
      turns.delete(session)
    }
  }

  function onEvent(event) {
    const { type, properties } = event
    const { sessionID, info } = properties
    if (type.startsWith("session.") && info?.parentID) roots.set(info.id, roots.get(info.parentID) ?? info.parentID)
    if (type === "session.deleted") return close(info.id)
    if (!sessionID) return
    if (/^(permission|question)\.(asked|replied|rejected)$/.test(type)) {
      send(event)
      const refused = type === "question.rejected" || properties.reply === "reject"
      if (refused && mode !== "run" && turns.has(sessionID)) {
        turns.set(sessionID, { type: "tailbell.refused", properties: { sessionID } })
      }
    } else if (roots.has(sessionID)) {
      return
    } else if (type === "session.status") {
      onStatus(event, sessionID)
    } else if (type === "session.error") {
      turns.has(sessionID) ? turns.set(sessionID, event) : send(event)
    }
  }

  return {
    event: async ({ event }) => {
      try {
        onEvent(event)
      } catch {
        // An event of a shape that is new must not trouble OpenCode.
      }
    },
    dispose: () => {
      seen.forEach(close)
      return Promise.race([queue, new Promise((done) => setTimeout(done, DEADLINE_MS).unref())])
    },
  }
}
