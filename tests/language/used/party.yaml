Sir Bédivère:
  kind: Hero
  HP: "68"
  ac: +21
  Hit Dice: 3
  share: 1.5
  brave: Yes
  motto: 007
  stance: Reckless
  attacks:
    - { name: longsword, bonus: +12, damage: 1D8 + 7 }
    - { name: kick, damage: 2 }

No:
  kind: hero
  hp: 5
  share: 1/3
  brave: no
  stance: on guard
  attacks: { name: bite, damage: d4 }
  wards: [Sir Bédivère, witch]
