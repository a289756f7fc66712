import { isMap, isNode, isScalar, isSeq, parseDocument, YAMLMap, type Document } from "yaml";

export const REVOCABLE = ["proposers", "sessions", "requests"] as const;
export type Revoked = Record<(typeof REVOCABLE)[number], string[]>;

/** The policy's text with more revoked. Only that section is written again, so that the diff is quick to review. */
export function withRevoked(original: string, more: Revoked): string {
  const text = original.replaceAll("\r\n", "\n");
  const indent = /^[ \t]+(?=[^\s#])/m.exec(text)?.[0] ?? "  ";
  const document = parseDocument(text, { stringKeys: true });
  const isJson = isMap(document.contents) && document.contents.flow;
  const [before, section, after] = aroundSection(text, document);
  const style = { lineWidth: 0, indent: indent.length, flowCollectionPadding: false };
  const edited = isJson
    ? `${JSON.stringify(adding(document, more), undefined, indent)}\n`
    : `${before}${adding(parseDocument(section), more).toString(style)}${after}`;
  return original.includes("\r\n") ? edited.replaceAll("\n", "\r\n") : edited;
}

function aroundSection(text: string, { contents }: Document): [string, string, string] {
  const keys = isMap(contents) ? contents.items.map(({ key }) => key) : [];
  const index = keys.findIndex((key) => isScalar(key) && key.value === "revoked");
  if (index < 0) return [`${text.trimEnd()}\n\n`, "revoked:", ""];
  const [start, end] = [keys[index], keys[index + 1]].map((key) => (isNode(key) ? key.range?.[0] : undefined));
  const lines = text.slice(start, end).split(/(?<=\n)/);
  // Comments and blank lines at its end lead in to the next section.
  const section = lines.slice(0, lines.findLastIndex((line) => /^\s*[^\s#]/.test(line)) + 1).join("");
  return [text.slice(0, start), section, text.slice(start).slice(section.length)];
}

function adding(document: Document, more: Revoked): Document {
  if (!isMap(document.get("revoked"))) document.set("revoked", new YAMLMap());
  for (const list of REVOCABLE.filter((each) => more[each].length > 0)) {
    const path = ["revoked", list];
    if (!isSeq(document.getIn(path))) document.setIn(path, document.createNode([], { flow: true }));
    for (const id of more[list]) document.addIn(path, Object.assign(document.createNode(id), { type: "QUOTE_DOUBLE" }));
  }
  return document;
}
