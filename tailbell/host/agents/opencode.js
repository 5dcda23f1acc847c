// The plugin for OpenCode 1 and 2, and for Kilo. It follows plugin_start.js and opencode_answers.js.

// Version 2 runs a server even for one terminal. With --stdio that is the terminal's own.
const MODE = process.argv.includes("--stdio") ? undefined : process.argv.find((word) => ["run", "serve", "web"].includes(word))

// Version 1 repeats itself, and says "idle" however a turn ended. This reports each start and end once.
async function server({ client, directory }) {
  const roots = new Map() // for each child session, the one that the user sees
  const turns = new Map() // for each session in a turn, the event that will have ended it if it goes idle now
  const seen = new Set()

  function send({ type, properties }) {
    const payload = { type, properties, mode: MODE, cwd: directory, parentID: roots.get(properties.sessionID) }
    sendToHook(payload)
    awaitAnswer(payload, (body) => {
      const verb = body.reply || body.answers ? "reply" : "reject"
      // The plugin's client has no method of its own for these.
      return client._client.post({ url: `/${type.split(".")[0]}/${properties.id}/${verb}`, body })
    })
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

  function onEvent({ event }) {
    const { type, properties } = event
    const { sessionID, info } = properties
    if (type.startsWith("session.") && info?.parentID) roots.set(info.id, roots.get(info.parentID) ?? info.parentID)
    if (type === "session.deleted") return close(info.id)
    if (!sessionID) return
    if (/^(permission|question)\.(asked|replied|rejected)$/.test(type)) {
      send(event)
      const refused = type === "question.rejected" || properties.reply === "reject"
      if (refused && MODE !== "run" && turns.has(sessionID)) {
        turns.set(sessionID, { type: "tailbell.refused", properties: { sessionID } })
      }
    } else if (roots.has(sessionID)) {
      return
    } else if (type === "session.status") {
      onStatus(event, sessionID)
    } else if (type === "session.drain.interrupted" && seen.has(sessionID) && !turns.has(sessionID)) {
      // Stopped between two steps, Kilo goes idle as if it had finished, and only then says why. This takes that back.
      send({ type: "session.status", properties: { sessionID, status: { type: "busy" } } })
      send({ type: "tailbell.refused", properties: { sessionID } })
    } else if (type === "session.error") {
      turns.has(sessionID) ? turns.set(sessionID, event) : send(event)
    }
  }

  return {
    event: harmless(onEvent),
    "tool.execute.before": harmless(({ callID }, call) => noteCall(callID, () => call.args)),
    dispose: () => {
      seen.forEach(close)
      return allSent()
    },
  }
}

// Version 2 starts this once for each folder, and shows each copy the events of all. A copy reports its own folder's.
function setup(context) {
  if (!context.event?.subscribe) return // version 1 calls this too
  const sessions = new Map() // for each session: its folder, and the session that the user sees
  const running = new Set()
  const wokenByItself = new Set() // its latest message is a report of background work
  const seen = new Set()

  async function lookUp(sessionID) {
    const { location, parentID } = await context.session.get({ sessionID })
    const root = parentID ? (sessions.get(parentID) ?? (await lookUp(parentID))).root : sessionID
    sessions.set(sessionID, { directory: location.directory, root })
    return sessions.get(sessionID)
  }

  function send(type, properties, more) {
    const payload = { type, properties, mode: MODE, cwd: context.location.directory, ...more }
    sendToHook(payload)
    awaitAnswer(payload, ({ reply }) => {
      return context.permission.reply({ sessionID: properties.sessionID, requestID: properties.id, decision: reply })
    })
  }

  function close(sessionID) {
    sessions.delete(sessionID)
    if (seen.delete(sessionID)) send("tailbell.closed", { sessionID })
  }

  async function onEvent({ type, data }) {
    const properties = data.form ?? data
    const { sessionID } = properties
    if (type === "session.deleted") return close(sessionID)
    if (type === "session.inbox.enqueued") return wokenByItself[data.item.type === "user" ? "delete" : "add"](sessionID)
    if (!/^(session\.execution\.|permission\.(asked|replied)$|form\.(created|replied|cancelled)$)/.test(type)) return

    const starts = type === "session.execution.started" // a session may have moved since its last turn
    const { directory, root } = (!starts && sessions.get(sessionID)) || (await lookUp(sessionID))
    if (type.startsWith("session.")) running[starts ? "add" : "delete"](sessionID)
    if (directory !== context.location.directory) return
    if (root !== sessionID) return send(type, properties, { parentID: root })
    seen.add(sessionID)
    const children = [...running].filter((id) => id !== root && sessions.get(id)?.root === root).length
    send(type, properties, { children, followUp: wokenByItself.has(sessionID) })
  }

  harmless(() => context.tool.hook("execute.before", harmless((call) => noteCall(call.id, () => call.input))))()
  const stop = new AbortController()
  const following = harmless(async () => {
    for await (const event of context.event.subscribe({ signal: stop.signal })) await harmless(onEvent)(event)
  })()
  return async () => {
    stop.abort()
    await Promise.race([following, new Promise((done) => setTimeout(done, DEADLINE_MS).unref())])
    seen.forEach(close)
    await allSent()
  }
}

export default { id: "tailbell", server, setup }
