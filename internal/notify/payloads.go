package notify

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"
)

// cloudEvent is CloudEvents 1.0 in its JSON format, which is sent whole as the body.
type cloudEvent struct {
	SpecVersion     string    `json:"specversion"`
	ID              string    `json:"id"`
	Source          string    `json:"source"`
	Type            string    `json:"type"`
	Subject         string    `json:"subject"`
	Time            time.Time `json:"time"`
	DataContentType string    `json:"datacontenttype"`
	Data            eventData `json:"data"`
}

type eventData struct {
	Event
	// Run is as aksflow history -o json prints it.
	Run json.RawMessage `json:"run,omitempty"`
}

func asCloudEvent(e Event, run json.RawMessage) cloudEvent {
	return cloudEvent{
		SpecVersion: "1.0", ID: e.ID, Source: "/aksflow/namespaces/" + e.Namespace, Type: "io.aksflow." + string(e.Kind),
		Subject: cmp.Or(e.Config, e.Rollout,
			e.Standard), Time: e.Time, DataContentType: "application/json", Data: eventData{e, run},
	}
}

// slackMessage is the body for an incoming webhook. Text is what a phone's notification shows.
type slackMessage struct {
	Text   string       `json:"text"`
	Markup bool         `json:"mrkdwn"`
	Blocks []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji bool   `json:"emoji"`
}

// slackEscaper disarms the characters with which Slack marks mentions and links.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func forSlack(paragraphs []paragraph) (m slackMessage) {
	var titles []string
	for _, p := range paragraphs {
		titles = append(titles, p.title)
		m.Blocks = append(m.Blocks, slackBlock{
			"section",
			slackText{Type: "plain_text", Text: slackEscaper.Replace(p.title + "\n" + p.body + "\nNext: " + p.next)},
		})
	}
	m.Text = slackEscaper.Replace(strings.Join(titles, "; "))
	return m
}

// teamsMessage is the body for a workflow's webhook: one Adaptive Card.
type teamsMessage struct {
	Type        string            `json:"type"`
	Attachments []teamsAttachment `json:"attachments"`
}

type teamsAttachment struct {
	ContentType string       `json:"contentType"`
	Content     adaptiveCard `json:"content"`
}

type adaptiveCard struct {
	Schema  string     `json:"$schema"`
	Type    string     `json:"type"`
	Version string     `json:"version"`
	Body    []richText `json:"body"`
}

// richText is used because a TextBlock is read as Markdown, and a TextRun is not.
type richText struct {
	Type      string    `json:"type"`
	Separator bool      `json:"separator,omitempty"`
	Inlines   []textRun `json:"inlines"`
}

type textRun struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Weight   string `json:"weight,omitempty"`
	FontType string `json:"fontType,omitempty"`
}

func forTeams(paragraphs []paragraph) teamsMessage {
	card := adaptiveCard{
		Schema: "http://adaptivecards.io/schemas/adaptive-card.json", Type: "AdaptiveCard", Version: "1.4",
	}
	for i, p := range paragraphs {
		for j, run := range []textRun{
			{Text: p.title, Weight: "Bolder"}, {Text: p.body}, {Text: p.next, FontType: "Monospace"},
		} {
			run.Type = "TextRun"
			card.Body = append(card.Body, richText{
				Type: "RichTextBlock", Separator: i > 0 && j == 0, Inlines: []textRun{run},
			})
		}
	}
	return teamsMessage{
		Type: "message", Attachments: []teamsAttachment{{"application/vnd.microsoft.card.adaptive", card}},
	}
}
