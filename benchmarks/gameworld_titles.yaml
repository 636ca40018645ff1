# For each title, inputs that pass its menus and then play it. They fit the builds that docs/verified.md names.
"01":
  menus: [wait 1]
  play: [ArrowLeft 0.2, ArrowUp 0.2, ArrowRight 0.2, ArrowDown 0.2, ArrowLeft 0.2, ArrowUp 0.2, ArrowRight 0.2, ArrowDown 0.2, ArrowLeft 0.2, ArrowUp 0.2, wait 0.5]
"03":
  menus: []
  play: [ArrowRight 0.5, ArrowUp 0.5, ArrowRight 0.5, ArrowUp 0.5, ArrowLeft 0.5, ArrowDown 0.5]
"05":
  menus: []
  play: [ArrowLeft 0.3, wait 1, ArrowRight 0.5, wait 1, ArrowRight 0.3, ArrowLeft 0.5, wait 2, wait 2, wait 2]
"06":
  menus: []
  play: [ArrowRight 0.5, Space 0.3, ArrowUp 0.1]
"07":
  menus: [Space 0.2, wait 1]
  play: [wait 1, Space 0.2, wait 1, ArrowDown 0.5, ArrowUp 0.2, wait 2, wait 2, Space 0.2, wait 1]
"09":
  menus: [wait 2, wait 2, click 485 296]
  play: [wait 0.5, ArrowLeft 0.2, ArrowRight 0.3, ArrowLeft 0.1, wait 1, wait 2, wait 2]
"10":
  menus: []
  play: [ArrowLeft 0.3, wait 0.5, ArrowRight 0.5, wait 1, ArrowRight 0.3, ArrowLeft 0.5, wait 2]
"11":
  menus: [wait 1, Space 0.2]
  play: [ArrowDown 0.5, ArrowLeft 0.5, ArrowRight 0.5, ArrowRight 0.5, ArrowDown 1, wait 2, wait 2]
"12":
  menus: [wait 2, wait 2, click 640 494, wait 2, wait 2, click 630 412, wait 2, wait 2, click 640 620, wait 2, wait 2, wait 2, wait 2, wait 2]
  play: [d 0.5, ArrowRight 0.5, w 0.3, ArrowUp 0.3, d 0.5, ArrowRight 0.5]
"15":
  menus: [wait 1, click 600 532, wait 1]
  play: [ArrowRight 0.3, ArrowUp 0.3, ArrowRight 0.3, ArrowDown 0.3, ArrowRight 0.5, wait 2]
"16":
  menus: [wait 2, click 640 360, wait 2, wait 2]
  play: [ArrowLeft 0.2, ArrowLeft 0.2, wait 2, ArrowRight 0.2, ArrowDown 1, wait 2, ArrowLeft 0.2, wait 2]
"20":
  menus: []
  play: [ArrowLeft 0.3, ArrowDown 0.5, wait 1, ArrowDown 0.5, ArrowRight 0.5, wait 2]
"22":
  menus: [wait 2, click 640 352, wait 1]
  play: [ArrowRight 0.5, ArrowUp 0.3, ArrowRight 0.5, ArrowLeft 0.3, ArrowDown 0.2, wait 0.5]
"23":
  menus: [wait 2, wait 2]
  play: [ArrowRight 0.5, ArrowRight 0.5, ArrowDown 0.5, ArrowDown 0.5, ArrowRight 0.5, ArrowRight 0.5, ArrowUp 0.5, ArrowUp 0.5, wait 2]
"29":
  menus: [wait 1]
  play: [ArrowLeft 0.2, x 0.2, Space 0.2, ArrowRight 0.5, z 0.2, Space 0.2, c 0.2, ArrowDown 1, wait 2]
"30":
  menus: [wait 2, wait 2, click 640 494, wait 2, wait 2, click 425 330, wait 2, wait 2]
  play: [ArrowRight 0.2, ArrowUp 0.3, ArrowLeft 0.3, ArrowRight 0.5, ArrowRight 0.5, wait 1]
"33":
  menus: [wait 2, click_hold 400 270, wait 2, click_hold 203 351, wait 2, click_hold 640 500, wait 2, wait 2]
  play: [ArrowDown 0.5, ArrowRight 0.5, ArrowUp 0.3, ArrowRight 1, wait 2]
"34":
  menus: [wait 2, click_hold 352 270, wait 2, click_hold 140 240, wait 2, wait 2]
  play: [ArrowRight 0.5, ArrowUp 0.2, ArrowRight 0.5, ArrowDown 0.3, wait 2]
