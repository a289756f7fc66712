import { visible } from "../escape.ts";

/** Markup that only `html` can make, so a plain string is always text. */
class Html {
  readonly markup: string;

  constructor(markup: string) {
    this.markup = markup;
  }
}

export type { Html };
export type Content = Html | string | number | false | null | undefined | Content[];
export type Tone = "good" | "warn" | "bad" | "plain" | "accent";

function rendered(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (Array.isArray(content)) return content.map(rendered).join("");
  if (content === false || content === null || content === undefined) return "";
  // The page may be printed into a job's log, where `##[` starts a command.
  return visible(String(content)).replace(/[&<>"'#]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Escapes every value, for an element's text or a quoted attribute. The template's own line breaks are dropped. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(parts.map((part, index) => part.replace(/\s*\n\s*/g, " ") + rendered(values[index])).join(""));
}

export function badge(tone: Tone, text: string): Html {
  return html`<span class="badge ${tone}">${text}</span>`;
}

export function note(text: Content): Html {
  return html`<p class="note">${text}</p>`;
}

export function section(id: string, title: string, lead: Content, body: Content): Html {
  return html`<section id="${id}">
    <h2>${title}</h2>
    ${note(lead)}${body}
  </section>`;
}

/** On a phone each row becomes a card, where a cell shows its column's name. The first cell heads its row. */
export function table(kind: string, header: string[], rows: Content[][]): Html {
  const cell = (content: Content, column: number) =>
    column === 0 ? html`<th scope="row">${content}</th>` : html`<td data-label="${header[column]}">${content}</td>`;
  return html`<table class="${kind}">
    <thead>
      <tr>
        ${header.map((name) => html`<th scope="col">${name}</th>`)}
      </tr>
    </thead>
    <tbody>
      ${rows.map(
        (cells) =>
          html`<tr>
            ${cells.map(cell)}
          </tr>`,
      )}
    </tbody>
  </table>`;
}

/** Lets a long name break between its words. A short one stays whole, to be found in the file. */
export function wrapping(name: string): Content {
  return name.length <= 24 ? name : name.split(/(?<=[_/])/).map((word) => html`${word}<wbr />`);
}

/** A flag's name, with its project and environment beneath. */
export function flagName(key: string): Html {
  const [project, environment, ...name] = key.split("/");
  return html`<span class="name">${wrapping(name.join("/"))}</span> <small>${project}/${environment}</small>`;
}

export function percent(share: number): string {
  return `${(Math.min(Math.max(share, 0), 1) * 100).toFixed(2)}%`;
}
