/**
 * Shortens the messages that pass between servers, where bytes are billed. Nearly all of them are friends' moves, and half
 * of a move is the same each time. Such a phrase is sent as one control character, which JSON never holds unescaped.
 */

/** Old and new servers exchange messages during a deployment, so a change here needs a new name for their channels. */
const PHRASES = [
  '{"type":"lean_location","row":[{"friend_id":"',
  '{"type":"friend_location","friend_id":"',
  '{"type":"friend_offline","friend_id":"',
  '","friend_name":"',
  '","lat":',
  ',"lng":',
  ',"seq":',
];

/** They start at 1, and stay below the tab and the line feed, which separate the parts of a batch. */
const codeOf = (index: number) => String.fromCharCode(index + 1);

export const shortened = (json: string) =>
  PHRASES.reduce((text, phrase, index) => text.replace(phrase, codeOf(index)), json);

export const expanded = (text: string) =>
  PHRASES.reduce((json, phrase, index) => json.replace(codeOf(index), phrase), text);
