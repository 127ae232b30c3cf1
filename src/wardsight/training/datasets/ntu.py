"""These are the facts of NTU RGB+D 60 and 120 (Shahroudy et al., 2016; Liu et al., 2019) that its file names omit."""

_NAMES = """
drink, eat, brush teeth, brush hair, drop, pick up, throw, sit down, stand up, clap,
read, write, tear paper, put on jacket, take off jacket, put on shoe, take off shoe, put on glasses, take off glasses,
put on hat, take off hat, cheer, wave, kick something, reach into pocket, hop, jump, call, play with phone, type,
point, take selfie, check watch, rub hands, nod, shake head, wipe face, salute, put palms together, cross hands,
sneeze or cough, stagger, fall, headache, chest pain, back pain, neck pain, nausea, fan self, punch someone,
kick someone, push someone, pat on back, point at someone, hug, give something, touch pocket, shake hands,
walk towards, walk apart,
put on headphones, take off headphones, shoot at basket, bounce ball, swing tennis bat, juggle, hush, flick hair,
thumb up, thumb down, ok sign, victory sign, staple book, count money, cut nails, cut paper, snap fingers, open bottle,
sniff, squat, toss coin, fold paper, ball up paper, play with cube, cream on face, cream on hand, put on bag,
take off bag, put into bag, take out of bag, open box, move heavy object, shake fist, throw up hat, hands up,
cross arms, arm circles, arm swings, run on the spot, butt kicks, cross toe touch, side kick, yawn, stretch, blow nose,
hit with object, wield knife, knock over, grab from someone, shoot with gun, step on foot, high five, cheers and drink,
carry together, take photo, follow, whisper, exchange things, support someone, rock paper scissors
"""
ACTIONS = tuple(" ".join(name.split()) for name in _NAMES.split(","))
"""The actions are in order, from A001 on."""

FLU = tuple(ACTIONS[number - 1] for number in (1, 3, 10, 23, 28, 34, 35, 37, 41, 48))
"""Flu-Net calls these ten classes NTU-Flu."""

TRAINING_PEOPLE = frozenset({
    1, 2, 4, 5, 8, 9, 13, 14, 15, 16, 17, 18, 19, 25, 27, 28, 31, 34, 35, 38, 45, 46, 47, 49, 50, 52, 53, 54, 55, 56,
    57, 58, 59, 70, 74, 78, 80, 81, 82, 83, 84, 85, 86, 89, 91, 92, 93, 94, 95, 97, 98, 100, 103,
})  # fmt: skip
"""The cross-subject split trains on these people."""
