# The report explains these words where they appear, and docs/glossary.md is made from them.
# A topic's terms open only in texts of its `studies`, or everywhere if it names none.
# `also` lists other forms of a term. Plurals in -s and a capital first letter need no entry.
Models:
  terms:
    - term: embedding
      meaning: The vector that stands for a token at the model's input.
    - term: hidden state
      also: [residual]
      meaning: The vector that a model holds for one token after one of its layers. It is also called the residual.
    - term: probe
      meaning: A linear classifier that reads one fact from an embedding or a hidden state, such as a knight on f3 or a first letter P. Its weights also serve as the direction of that fact.
    - term: greedy
      meaning: The greedy completion is the text that a model writes when it always takes its likeliest next token.
Curves and forks:
  studies: [questions]
  terms:
    - term: answer curve
      meaning: At each place in a model's text, the chance of each final answer if the text so far is kept and the model samples the rest. It starts at what the model answers in general, and ends at this text's own answer.
    - term: base completion
      meaning: The text along which an answer curve is sampled. It is the greedy completion, a sampled one, or a text of your own.
    - term: fork
      meaning: A place in the text where the answer is decided. Samples confirm that another token there, or another sentence, leads to other answers. Giving no answer more often does not make one.
    - term: size of a fork
      also: [median size]
      meaning: How different the answers are after the two sides of a fork, as a total variation among the samples that give an answer. At 0.3, three in ten of them would have to change for the sides to agree.
    - term: confirmed
      also: [confirm]
      meaning: Shown by samples to differ by more than chance, allowing for the many places that are tried. Few samples confirm only large differences, so a place that is not confirmed may still matter.
    - term: settled
      meaning: An answer is settled from the place after which the answer curve gives it a chance of 0.9 or more to the end.
    - term: flip
      meaning: A swap after which the model's greedy answer is another one. That compares one text with one text, so it is often chance. It is a fork only if samples confirm it.
Swaps:
  studies: [chess, questions]
  terms:
    - term: step
      meaning: A place in a completion, counted in the tokens before it.
    - term: runner-up
      also: [p2, p1]
      meaning: The model's second likeliest token at a step. Its probability is called p2, and that of the likeliest token p1.
    - term: swap
      also: [swapped]
      meaning: Replacing one token of the greedy completion by the model's second choice there, and letting the model finish the text.
    - term: branch
      also: [branches]
      meaning: The completion that follows a swap.
    - term: branch point
      meaning: A swap that changes the model's answer, and so is one of the points in the claims and the plots.
    - term: parsed
      meaning: A parsed answer is read from the text that the model wrote by itself.
    - term: forced
      also: [forced move, forced answer]
      meaning: When a text is cut off or gives no clear answer, words that ask for the answer are appended and the model goes on. It may then write only a legal move, a number or an option's letter, if one of those is asked for. This is not a forced move in the chess player's sense.
    - term: noise floor
      meaning: How often the answer changes when a completion is resumed with no swap, through rounding alone.
    - term: entropy
      meaning: How unsure a distribution is. It is 0 if one outcome has all the probability, and grows as that spreads over many.
    - term: total variation
      meaning: The distance between two distributions, from 0 if they are equal to 1 if they share no outcome.
Geometry:
  studies: [chess, questions]
  terms:
    - term: holonomy
      also: [Hy]
      meaning: A tiny rotation that the chess paper attaches to each place where a model hesitates between two tokens. It is computed from the embeddings of those two tokens, their probabilities and the model's last hidden state. The model never carries it out; the question is whether its direction says anything about the model. Hy is a hidden state after this rotation.
    - term: q
      also: [Δq]
      meaning: The small vector by which the holonomy would move a hidden state. The chess paper's central claim is that this vector is aimed at the model's picture of the board. A swap has one q for the model's first choice of token and one for its second, and Δq is their difference.
    - term: "y"
      also: [Δy]
      meaning: The hidden state to which the holonomy is applied, from one chosen layer. A swap has one y for the model's first choice of token and one for its second, and Δy is their difference.
    - term: z
      also: [v1, v2, "span(z, v1, v2)"]
      meaning: z is the model's last hidden state, from which it scores the next token. v1 and v2 are the embeddings of its first and its second choice. Their span is the three-dimensional space that holds all three, and the holonomy turns vectors only within it.
    - term: charge
      also: [charge mode, frozen, varying]
      meaning: The chess paper's measure of hesitation, which is four times the product of the two likeliest tokens' probabilities. It is 1 when the model is torn evenly, and near 0 when it is sure. The paper does not say whether the holonomy treats it as a constant, so we compute both. With the frozen charge, our default, it does; with the varying charge it does not.
    - term: blurriness
      also: [blurrier]
      meaning: A number that is large where the model hesitates between two unlike tokens. It is the charge, times the volume that the two tokens' embeddings and the last hidden state span.
    - term: principal component
      also: [two components]
      meaning: A direction along which a set of vectors varies most. The more of their variance two components hold, the closer the vectors lie to one plane.
    - term: ear
      meaning: One of two rays of long vectors that stick out when many q are plotted on their first two principal components. The chess paper finds them in its models, and says that they stand for the two halves of the board.
    - term: line point
      meaning: A swap whose q lies on one of two straight streaks, which the chess paper finds when it plots three principal components. One streak is of the model's first choices of token, and the other of its second choices.
    - term: token pair
      meaning: The model's first and second choice of token at a swap. Many swaps share one pair, such as " the" and " a".
    - term: redrawn
      meaning: The redrawn plot is made after each swap has kept its two tokens, but taken its hidden states from another game or question with the same two. If it looks like the real plot, the tokens draw the picture and the context does not.
    - term: ablation
      also: [other rotation]
      meaning: Another rotation put in the holonomy's place, to see whether a pattern needs the holonomy at all.
Chess:
  studies: [chess]
  terms:
    - term: significant swap
      also: [significant point]
      meaning: The chess paper's word for a swap after which the model gives another move. It has nothing to do with a p-value. A swap whose moves cannot be compared counts in no rate.
    - term: coupling
      also: [couples, coupled]
      meaning: How closely q lines up with the probe for one piece on one square. It is their absolute cosine, from 0 for unrelated to 1 for parallel.
    - term: active
      also: [bulk]
      meaning: A probe is active if its piece really stands on its square in this position. All other probes are the bulk.
    - term: negatives
      also: [departed, matched negatives]
      meaning: The positions without the piece, which a probe must tell from those with it. Random negatives are any such positions. Matched ones are equally far into the game. In departed ones, the piece came to the square and has left.
    - term: pool
      meaning: The positions from which the probes' training and test examples are drawn.
    - term: ply
      also: [plies]
      meaning: One move by one side.
    - term: centipawn
      meaning: A hundredth of a pawn, the unit in which the chess engine Stockfish scores a position. A mate counts as 10,000.
    - term: evaluation shift
      meaning: How much better or worse the move after a swap is than the move without it, by the chess engine Stockfish.
Spelling:
  studies: [spelling]
  terms:
    - term: all-Roman
      meaning: An all-Roman token has only the letters A to Z, in either case, after at most one leading space.
    - term: pushback
      also: [k, pushed back]
      meaning: Moving a token's embedding away from its first letter, along that letter's probe. The strength k counts in multiples of the embedding's own component along the probe. So k = 1 removes that component, k = 2 mirrors it, and a larger k goes further.
    - term: first switch
      also: [first switches, first-switch, switch point]
      meaning: The weakest pushback at which a right first letter turns into a wrong one.
    - term: class gap
      meaning: How far the tokens that begin with a letter lie from all others, on average, along that letter's probe. An edit of one class gap moves a typical such token to where the others are. Unlike the strength k of a pushback, this unit does not depend on how the probe was fitted.
    - term: decision boundary
      meaning: Where a probe's output is zero, so that it says neither yes nor no.
    - term: cosine rule
      also: [logit rule]
      meaning: The source's way to read a token's first letter, which takes the letter whose probe has the greatest cosine with the embedding. We first fold each probe's bias into its weights. The logit rule takes the probe with the greatest output instead.
    - term: MLP
      meaning: A multilayer perceptron, which is a small neural network. It can read facts from an embedding that a linear probe cannot, so it shows how much the probe misses.
    - term: centroid
      also: [near-centroid]
      meaning: The mean of all token embeddings.
    - term: glitch
      also: [glitch token]
      meaning: A glitch token was hardly seen in training, so that the model cannot repeat or define it.
    - term: stock theme
      also: [stock definition]
      meaning: One of six vague definitions that the source's model falls back on for an embedding that has lost its meaning, such as being a member of a group.
    - term: LEACE
      meaning: A method that erases all linear information about a concept from vectors, while moving them as little as possible.
Verdicts:
  terms:
    - term: control
      meaning: A duller explanation that could give the same number, measured on the same data. A claim holds only if it beats every tested control.
    - term: held-out
      also: [held out]
      meaning: Left out of training, so that a score on it is not a matter of memory.
    - term: F1
      meaning: A classifier's score from 0 to 1. It is high only if the classifier finds most of the true cases, and most of what it finds is true.
    - term: AUROC
      meaning: How well a score ranks. It is the chance that a case which is sought gets a higher score than one which is not. 0.5 is guessing, and 1 is perfect.
    - term: R²
      meaning: The share of the variation in some numbers that a prediction of them accounts for. 1 is perfect, and 0 is no better than their mean.
    - term: Holm's correction
      meaning: A stricter p-value that allows for the number of claims tested on one model in one study.
