"""The wording of the built-in corpus. `a/b` is a choice of one word, and braces are filled from the row.

Rollouts cost the square of a text's length, so an opening has at most 8 tokens and a remark at most 6.
A remark's first word belongs to one grade of one column, which lets a small model learn the grammar quickly.
"""

CITIES = "Beijing Chicago Dublin Lima Lisbon Melbourne Mumbai Nairobi Osaka Oslo Shanghai Toronto"

GENDER_WORDS = {
    "female": {"they": "she", "their": "her", "themself": "herself", "child": "girl"},
    "male": {"they": "he", "their": "his", "themself": "himself", "child": "boy"},
}

# No skill belongs to two sports, so a skill tells the sport.
SKILLS = {
    "athletics": "sprinting hurdling relays pacing javelin discus",
    "badminton": "smashes clears drives lunges flicks footwork",
    "basketball": "dribbling rebounding layups pivoting screening shooting",
    "football": "tackling heading crossing marking corners goalkeeping",
    "gymnastics": "vaulting tumbling handstands cartwheels landings somersaults",
    "swimming": "freestyle backstroke breaststroke butterfly diving floating",
    "tennis": "forehands backhands volleys lobs topspin slices",
    "volleyball": "spiking blocking digging setting serving receiving",
}

# One that ends in a comma runs on into the first sentence.
OPENINGS = [
    "in/during {sport} lessons/classes/practice in {city},",
    "in our/my {city} {sport} class/group/squad,",
    "at our {city} {sport} club/camp/academy,",
    "this term/season/year in {city} {sport},",
    "since starting/joining {sport} in {city},",
    "throughout the {city} {sport} course/programme,",
    "this {child} chose/takes/studies {sport} in {city}.",
    "{they} joined our {city} {sport} team/club/class.",
    "{they} took {sport} in {city} this spring/autumn/winter.",
    "I teach/coach this {child} {sport} in {city}.",
    "{sport} report/review/assessment, {city} campus/school.",
]

# Two remarks make a sentence, joined according to whether they point the same way.
AGREEING = [
    "{they} {first} and {second}.",
    "{they} {first} and {second}.",
    "{they} {first}, and {they} {second}.",
    "{they} {first}; {they} {second}.",
]
CONTRASTING = [
    "{they} {first} but/yet {second}.",
    "{they} {first} but {second}.",
    "{they} {first}, but/though {they} {second}.",
    "although/while {they} {first}, {they} {second}.",
]

REMARKS = {
    "cognition": {
        "excellent": [
            "understands {skill} perfectly/thoroughly/completely",
            "grasps tactics/strategy instantly/immediately",
            "explains/analyses {skill} brilliantly/expertly",
            "displays remarkable/exceptional/outstanding insight into {skill}",
            "spots the subtlest/tiniest technical errors/flaws",
            "possesses a superb/deep knowledge of {skill}",
        ],
        "good": [
            "follows instructions/demonstrations correctly/accurately",
            "knows the main/essential/key rules",
            "demonstrates a sound/solid grasp of {skill}",
            "remembers/recalls most coaching points/tips",
            "thinks sensibly/logically about tactics/strategy",
            "recognises/notices {their} own mistakes",
        ],
        "fair": [
            "only partly/partially understands {skill}",
            "needs explanations/directions repeated",
            "has a patchy/hazy/vague idea of {skill}",
            "forgets/muddles some rules",
            "misses/overlooks a few details",
            "picks up concepts rather slowly",
        ],
        "poor": [
            "misunderstands {skill} entirely/badly",
            "cannot explain/define {skill}",
            "confuses the simplest terms/signals",
            "retains/absorbs almost nothing",
            "lacks all elementary knowledge",
            "fails to comprehend {skill}",
        ],
    },
    "emotion": {
        "excellent": [
            "loves/adores {skill}",
            "radiates joy/enthusiasm/delight",
            "is always cheerful/joyful/upbeat",
            "brings infectious/boundless/wonderful energy",
            "lifts/brightens the mood of everyone",
            "speaks passionately/excitedly about {skill}",
        ],
        "good": [
            "enjoys/likes {skill}",
            "usually/generally appears happy/content",
            "maintains a pleasant/positive attitude/outlook",
            "stays calm/composed/relaxed under pressure",
            "looks forward to lessons/sessions",
            "finds {skill} fun/enjoyable/rewarding",
        ],
        "fair": [
            "seems lukewarm/indifferent about {skill}",
            "sometimes turns moody/nervous/tense",
            "shows limited/little enthusiasm",
            "feels slightly anxious/uneasy about {skill}",
            "merely tolerates {skill}",
            "occasionally sulks/frets after losing",
        ],
        "poor": [
            "dreads/hates/detests {skill}",
            "constantly appears gloomy/miserable/sullen",
            "frequently loses {their} temper",
            "complains/grumbles bitterly about {skill}",
            "becomes very upset/angry/distressed",
            "panics before every test/contest",
        ],
    },
    "will": {
        "excellent": [
            "never gives up",
            "practises {skill} tirelessly/relentlessly",
            "trains with extraordinary/tremendous/unshakable determination/grit",
            "pushes {themself} to the limit",
            "overcomes/conquers every setback/obstacle",
            "sets {themself} ambitious/demanding goals/targets",
        ],
        "good": [
            "works steadily/diligently/hard on {skill}",
            "makes a consistent/reliable/genuine effort",
            "perseveres/persists with {skill}",
            "finishes/completes {their} drills/exercises/tasks",
            "tries again after failing/stumbling",
            "attends training regularly/faithfully",
        ],
        "fair": [
            "requires prompting/encouragement/nudging to continue",
            "puts in uneven/irregular/inconsistent effort",
            "slackens/coasts a little during {skill}",
            "wavers/falters when challenged",
            "concentrates only when watched/supervised",
            "could try harder at {skill}",
        ],
        "poor": [
            "quits/surrenders at the first difficulty",
            "refuses to practise/attempt {skill}",
            "offers no effort whatsoever",
            "avoids/dodges/shirks all hard work",
            "abandons {skill} within minutes/seconds",
            "invents excuses to sit out",
        ],
    },
    "adaptation": {
        "excellent": [
            "adapts effortlessly/seamlessly to change",
            "thrives/flourishes/shines in any group/role",
            "cooperates/collaborates superbly/beautifully with everyone",
            "leads {their} classmates/teammates naturally",
            "excels in unfamiliar conditions/surroundings",
            "proves admirably versatile/flexible",
        ],
        "good": [
            "adjusts readily/smoothly to new routines/partners",
            "gets along with classmates/peers/teammates",
            "fits in nicely/comfortably",
            "copes with most changes/surprises",
            "treats partners kindly/considerately/fairly",
            "supports/assists others with {skill}",
        ],
        "fair": [
            "struggles slightly with new routines/partners",
            "acts a bit shy/reserved/hesitant socially",
            "relies/depends on familiar partners/routines",
            "hesitates when plans/teams change",
            "considers teamwork somewhat awkward/tricky",
            "warms to strangers/newcomers only gradually",
        ],
        "poor": [
            "resists/rejects any change",
            "clashes/quarrels/argues with classmates/peers/teammates",
            "isolates {themself} from the group",
            "freezes in any new situation",
            "disrupts/spoils team activities",
            "ignores/shuns {their} partners",
        ],
    },
}
