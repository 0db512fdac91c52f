Ana: { kind: Hero, hp: 24 }
Sir Bédivère: { kind: Hero, hp: 30 }
