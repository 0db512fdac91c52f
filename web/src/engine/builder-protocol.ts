/** The requests that `src/builder/` answers: the outline of a project, its knobs, and edits of its main file. */
import type { Input, Project } from "./protocol";

export interface Declaration {
  name: string;
  doc: string | null;
  file: string | null;
  isBundled: boolean;
  isInMainFile: boolean;
}

export interface Kind extends Declaration {
  /** The nearest first. */
  ancestors: string[];
  /** The names of its own and inherited members. */
  members: string[];
  hasFromBlock: boolean;
}

export interface Stat {
  name: string;
  doc: string | null;
  /** A constant, or else source text. */
  value: string;
}

export interface Creature extends Declaration {
  label: string;
  kind: string;
  /** The entry in `entry with { … }`. */
  base: string | null;
  /** The entry in `Kind from entry { … }`. */
  source: string | null;
  /** The scalar stats that it initializes. */
  stats: Stat[];
}

export interface Member {
  name: string;
  /** The source text before `of`. */
  count: string | null;
  isOnMap: boolean;
}

export interface Side {
  name: string;
  members: Member[];
}

export interface Wave {
  side: string;
  /** Null unless `schedule` is one constant round. */
  round: number | null;
  schedule: string;
  members: Member[];
}

export interface Encounter {
  title: string;
  sides: Side[];
  waves: Wave[];
  hasMap: boolean;
}

export type Step =
  { type: "fight"; title: string } | { type: "action"; kind: string; action: string } | { type: "code"; code: string };

export interface Adventure {
  title: string;
  steps: Step[];
}

export interface Outline {
  /** The bundled rulesets that the main file uses directly. */
  uses: string[];
  /** The name of every loaded rules file. */
  files: string[];
  /** The targets of the main file's `set` lines. */
  settings: string[];
  params: string[];
  encounters: Encounter[];
  adventures: Adventure[];
  /** The declarations that no edit addresses. `line` is zero-based. */
  otherDeclarations: { heading: string | null; line: number }[];
  kinds: Kind[];
  creatures: Creature[];
  rosters: { name: string; creatures: string[] }[];
  hasErrors: boolean;
}

export interface Knob {
  name: string;
  /** The name to use in a setting. */
  target: string;
  doc: string | null;
  typeName: string;
  /** The words of a choice. */
  options: string[];
  value: string;
  default: string | null;
  /** The title of the declaring file, or else its name. */
  group: string;
  isBundled: boolean;
  /** Whether the main file has a `set` for it. */
  isSet: boolean;
}

export type FieldValue = { code: string } | { text: string };

/** A side of an encounter, or the wave at index `wave`. */
export interface GroupAddress {
  encounter: string;
  side: string;
  wave?: number;
}

export interface MemberAddress extends GroupAddress {
  index: number;
}

export interface NewMember {
  name: string;
  count?: number;
}

/** Documented at `Edit` in `src/builder/edit.rs`. */
export type Edit =
  | { type: "addUse" | "removeUse" | "removeUnusedCreature"; name: string }
  | { type: "addLoad"; path: string; name: string }
  | { type: "setValue"; target: string; value: FieldValue }
  | { type: "removeSetting"; target: string }
  | { type: "addCreature"; name: string; template: string; source?: string; fields: [string, FieldValue][] }
  | { type: "setKind"; creature: string; kind: string }
  | { type: "addEncounter" | "addAdventure" | "removeEncounter"; title: string }
  | { type: "renameEncounter"; title: string; newTitle: string }
  | ({ type: "addMember"; isFirstSide: boolean; member: NewMember } & GroupAddress)
  | { type: "removeMember"; member: MemberAddress }
  | { type: "setCount"; member: MemberAddress; count: number }
  | { type: "setCountParam"; member: MemberAddress; name: string }
  | { type: "addWave"; encounter: string; side: string; round: number; member: NewMember }
  | { type: "setWaveRound"; encounter: string; wave: number; round: number }
  | { type: "insertStep"; adventure: string; index: number; step: Step }
  | { type: "removeStep"; adventure: string; index: number };

export interface StatBlockImport {
  /** The bundled ruleset that `roster` is for. */
  library: string;
  /** The text of a YAML roster. */
  roster: string;
  monsters: { name: string; unmodeled: string[] }[];
  /** A message for each stat block that is not in `roster`. */
  errors: string[];
}

export interface BuilderRequests {
  /** Rejects only if the main file has a syntax error. */
  outline: { params: { project: Project }; result: Outline };
  /** The params that the encounter reads. */
  knobs: { params: Input; result: Knob[] };
  /** `identifiers` has the name of each added creature, which is none of `reservedNames`. */
  edit: {
    params: { text: string; edits: Edit[]; reservedNames?: string[] };
    result: { text: string; identifiers: string[] };
  };
  importStatBlocks: { params: { text: string }; result: StatBlockImport };
}
