// Checks ajv against the conformance cases. Usage: check.cjs SCHEMA_FOLDER GENERATED_CASES

const { createHash } = require("node:crypto");
const { readFileSync } = require("node:fs");
const Ajv = require("ajv/dist/2020");
const addFormats = require("ajv-formats");

const [folder, generated] = process.argv.slice(2);

function keyOf(...parts) {
  const hash = createHash("sha256");
  for (const part of parts) {
    const length = Buffer.alloc(8);
    length.writeBigUInt64BE(BigInt(Buffer.byteLength(part)));
    hash.update(length).update(part);
  }
  return hash.digest("hex");
}

function envelopeKey({ source, source_session_id: session, event, idempotency_key: given, provenance_ref, subject, id }) {
  if (given) return /^[0-9a-f]{64}$/.test(given) ? given : keyOf("key", source, session, given);
  if (provenance_ref?.record) return keyOf("record", source, event, provenance_ref.record);
  if (subject) return keyOf("subject", source, session, event, subject);
  return keyOf("id", source, session, id.toLowerCase());
}

const cases = (path) => readFileSync(path, "utf8").trimEnd().split("\n").map((line) => JSON.parse(line));
const [sent, stored, config] = ["input", "stored", "config"].map((name) =>
  addFormats(new Ajv()).compile(JSON.parse(readFileSync(`${folder}/${name}.schema.json`, "utf8"))),
);

const results = [
  ...cases(`${folder}/conformance/valid.jsonl`).map((c) => [c.name, sent(c.envelope)]),
  ...cases(`${folder}/conformance/invalid.jsonl`).map((c) => [c.name, !sent(c.envelope)]),
  ...cases(`${folder}/conformance/keys.jsonl`).map((c) => [
    c.name,
    c.key === (c.parts ? keyOf(...c.parts) : envelopeKey(c.envelope)),
  ]),
  ...cases(generated).map((c) => [JSON.stringify(c), c.stored ? sent(c.envelope) && stored(c.stored) : !sent(c.envelope)]),
  ["config", config({ captureEvents: true }) && !config({ capture_events: "true" })],
];
console.log(JSON.stringify({ checked: results.length, wrong: results.filter(([, right]) => !right).map(([name]) => name) }));
