// Wording that the views share.

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Nearly every type starts the same, and room is short. */
export function shortType(type: string): string {
  return type.replace(/^Microsoft\./i, "");
}

/**
 * For a notification, a pick or the status bar, where VS Code turns `[a](command:b)` into a link and `$(c)` into an icon.
 * No escape works in all of them, so an invisible character parts the pattern.
 */
export function plain(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200B(");
}
