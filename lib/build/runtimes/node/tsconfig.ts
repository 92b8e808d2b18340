import { parse } from 'jsonc-parser';
import { z } from 'zod';
import { readManifest } from '../../manifest.ts';

const MAX_BASES = 10;

/** What is wrong with the file is for the compiler to say. */
const tsconfig = z
  .object({
    extends: z.union([z.string().transform((one) => [one]), z.array(z.string()).max(MAX_BASES)]).catch([]),
    compilerOptions: z.object({ outDir: z.string().optional() }).optional().catch(undefined),
  })
  .catch({ extends: [] });

export function parseTsconfig(name: string, text = '{}'): z.infer<typeof tsconfig> {
  return readManifest(name, tsconfig, () => parse(text));
}
