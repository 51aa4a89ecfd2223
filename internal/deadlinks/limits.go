package deadlinks

import (
	"bytes"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// goldmark takes quadratic time in the depth of nesting, in the marks of one
// paragraph and in the definitions or columns of one block. Past these limits,
// which no written page comes near, the rest of that block is read as plain text.
const (
	maxDepth       = 64
	maxMarks       = 2000 // such as [ ] * ` <
	maxBlockLines  = 5000
	maxColumns     = 64
	maxTargetBytes = 4096
)

var markdownParser = sync.OnceValue(func() parser.Parser {
	blocks, inlines := parser.DefaultBlockParsers(), parser.DefaultInlineParsers()
	for i, b := range blocks {
		blocks[i].Value = limitedBlock{b.Value.(parser.BlockParser)}
	}
	for i, in := range inlines {
		inlines[i].Value = limitedInline{in.Value.(parser.InlineParser)}
	}
	// Of GitHub's extensions only tables change what is a link or a heading's text.
	return parser.NewParser(
		parser.WithBlockParsers(blocks...),
		parser.WithInlineParsers(inlines...),
		parser.WithParagraphTransformers(
			util.Prioritized(limitedParagraph{parser.LinkReferenceParagraphTransformer}, 100),
			util.Prioritized(limitedParagraph{extension.NewTableParagraphTransformer()}, 200),
		),
	)
})

// parseMarkdown reports false if a limit was reached.
func parseMarkdown(source []byte) (document ast.Node, complete bool) {
	spent := &budget{Context: parser.NewContext()}
	document = markdownParser().Parse(text.NewReader(source), parser.WithContext(spent))
	return document, !spent.exceeded
}

// budget is the parser's context, with what one document has used of the limits.
type budget struct {
	parser.Context
	block    ast.Node
	marks    int // left for block
	exceeded bool
}

func (b *budget) allows(within bool) bool {
	b.exceeded = b.exceeded || !within
	return within
}

type limitedBlock struct{ parser.BlockParser }

func (l limitedBlock) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	// A list that was let in must get its items.
	if l.Trigger() != nil && parent.Kind() != ast.KindList && !pc.(*budget).allows(depth <= maxDepth) {
		return nil, parser.NoChildren
	}
	return l.BlockParser.Open(parent, reader, pc)
}

type limitedInline struct{ parser.InlineParser }

func (l limitedInline) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	spent := pc.(*budget)
	if spent.block != parent {
		// Each mark may cost a scan of the block, so a huge block gets fewer.
		lines := parent.Lines()
		size := lines.At(lines.Len()-1).Stop - lines.At(0).Start
		spent.block, spent.marks = parent, maxMarks/(1+size>>17)
	}
	if spent.marks--; !spent.allows(spent.marks >= 0) {
		return nil
	}
	return l.InlineParser.Parse(parent, block, pc)
}

func (l limitedInline) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	if closer, ok := l.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, block, pc)
	}
}

type limitedParagraph struct{ parser.ParagraphTransformer }

func (l limitedParagraph) Transform(node *ast.Paragraph, reader text.Reader, pc parser.Context) {
	lines := node.Lines()
	within := lines.Len() <= maxBlockLines
	for i := 0; within && i < lines.Len(); i++ {
		line := lines.At(i)
		within = bytes.Count(reader.Source()[line.Start:line.Stop], []byte("|")) <= maxColumns
	}
	if pc.(*budget).allows(within) {
		l.ParagraphTransformer.Transform(node, reader, pc)
	}
}
