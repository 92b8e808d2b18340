import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';

/** Reads a file, or standard input for `-`. */
export function readInput(file: string): Promise<Buffer> {
  return file === '-' ? buffer(process.stdin) : readFile(file);
}

export function inputName(file: string): string {
  return file === '-' ? 'standard input' : file;
}
