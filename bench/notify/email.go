package notify

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"
)

const implicitTLSPort = 465

// Email is a mail server and the people to write to.
type Email struct {
	// Server is "host:port". Port 465 uses TLS from the start. Others use
	// STARTTLS, which a server must offer before it is given a password.
	Server   string   `yaml:"server"`
	From     string   `yaml:"from"`
	To       []string `yaml:"to"`
	Username string   `yaml:"username,omitempty"`
	// PasswordEnv names the environment variable that holds the password.
	PasswordEnv string `yaml:"password_env,omitempty"`
}

func (e Email) channel() (sendFunc, error) {
	if _, err := e.envelope(); err != nil {
		return nil, err
	}
	server, err := e.server()
	return func(ctx context.Context, n notice) error {
		message, err := e.envelope()
		if err != nil {
			return err
		}
		message.Subject(n.heading())
		message.SetBodyString(mail.TypeTextPlain, n.body())
		return server.send(ctx, message)
	}, err
}

func (e Email) envelope() (*mail.Msg, error) {
	message := mail.NewMsg()
	if err := message.From(e.From); err != nil {
		return nil, fmt.Errorf("from: %w", err)
	}
	if len(e.To) == 0 {
		return nil, errors.New("to: expected a list of addresses")
	}
	if err := message.To(e.To...); err != nil {
		return nil, fmt.Errorf("to: %w", err)
	}
	return message, nil
}

type mailServer struct {
	host               string
	port               int
	username, password string
}

func (e Email) server() (mailServer, error) {
	host, portText, _ := net.SplitHostPort(e.Server)
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || host == "" || port == 0 {
		return mailServer{}, errors.New("server: expected host:port")
	}
	server := mailServer{host: host, port: int(port), username: e.Username}
	if e.Username != "" {
		server.password, err = secret("password_env", e.PasswordEnv)
	}
	return server, err
}

func (s mailServer) send(ctx context.Context, message *mail.Msg) error {
	// The library leaves its connection open after a failed handshake.
	transport := mail.WithDialContextFunc(func(dialing context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(dialing, network, address)
		if err == nil {
			context.AfterFunc(ctx, func() { conn.Close() })
		}
		return conn, err
	})
	if s.port == implicitTLSPort {
		transport = mail.WithSSL()
	}
	options := []mail.Option{transport, mail.WithPort(s.port), mail.WithTimeout(sendTimeout), mail.WithTLSPolicy(mail.TLSOpportunistic)}
	if s.username != "" {
		options = append(options, mail.WithTLSPolicy(mail.TLSMandatory),
			mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithUsername(s.username), mail.WithPassword(s.password))
	}
	client, err := mail.NewClient(s.host, options...)
	if err == nil {
		err = client.DialAndSendWithContext(ctx, message)
	}
	if err != nil && s.password != "" {
		return errors.New(strings.ReplaceAll(err.Error(), s.password, "****"))
	}
	return err
}
