/** Path data on a 24 by 24 grid. */
const ICON_PATHS = {
  build: "M4 4h7v7H4zM4 14h7v7H4zM14 14h7v7h-7zM17.5 4v7M14 7.5h7",
  knobs: "M4 7h9M17 7h3M4 17h3M11 17h9M13 7a2 2 0 1 0 4 0a2 2 0 1 0-4 0M7 17a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
  editor: "M8 7l-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
  results: "M5 20v-8M12 20V4M19 20V9",
  open: "M3 6h6l2 2.5h10V19H3z",
  share: "M10 14a4 4 0 0 0 6 0l3-3a4.2 4.2 0 0 0-6-6l-1 1M14 10a4 4 0 0 0-6 0l-3 3a4.2 4.2 0 0 0 6 6l1-1",
  download: "M12 4v11M7 11l5 5 5-5M4 20h16",
  theme: "M20 14.5A8.5 8.5 0 1 1 9.5 4a7 7 0 0 0 10.5 10.5z",
  pin: "M9 4h6l-.5 6 3.5 4H6l3.5-4zM12 14v7",
  dice: "M4 4h16v16H4zM8.5 8.5h.1M15.5 8.5h.1M12 12h.1M8.5 15.5h.1M15.5 15.5h.1",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  delete: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  undo: "M8 5L3 10l5 5M3 10h12a5 5 0 0 1 0 10h-4",
  redo: "M16 5l5 5-5 5M21 10H9a5 5 0 0 0 0 10h4",
  back: "M14 6l-6 6 6 6",
  play: "M7 4.5v15l12-7.5z",
  screen: "M3 5h18v12H3zM8 21h8M12 17v4",
  more: "M4.5 12h1M11.5 12h1M18.5 12h1",
};

export type IconName = keyof typeof ICON_PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICON_PATHS[name]} />
    </svg>
  );
}

export function IconButton(props: { icon: IconName; label: string; disabled?: boolean; onClick: () => void }) {
  const { icon, label, ...attributes } = props;
  return (
    <button type="button" class="button quiet icon-only" aria-label={label} title={label} {...attributes}>
      <Icon name={icon} />
    </button>
  );
}
