package notify

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/wneessen/go-mail"

	"meshbench/firmware/userfile"
)

const implicitTLSPort = 465

// Email is a mail server and the people to write to.
type Email struct {
	Server      string   `yaml:"server" jsonschema_description:"The SMTP server's host:port. Port 465 uses TLS, and others STARTTLS where it is offered."`
	From        string   `yaml:"from"`
	To          []string `yaml:"to"`
	Username    string   `yaml:"username,omitempty"`
	PasswordEnv string   `yaml:"password_env,omitempty" jsonschema_description:"The environment variable that holds the password."`
	CAFile      string   `yaml:"ca_file,omitempty" jsonschema_description:"The private authority that signed the server's certificate, in PEM."`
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
	// authority is nil for the system's.
	authority *x509.CertPool
}

func (e Email) server() (mailServer, error) {
	host, portText, _ := net.SplitHostPort(e.Server)
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || host == "" || port == 0 {
		return mailServer{}, errors.New("server: expected host:port")
	}
	server := mailServer{host: host, port: int(port), username: e.Username}
	if e.CAFile != "" {
		if server.authority, err = readAuthority(e.CAFile); err != nil {
			return mailServer{}, fmt.Errorf("ca_file: %w", err)
		}
	}
	if e.Username != "" {
		server.password, err = secret("password_env", e.PasswordEnv)
	}
	return server, err
}

func readAuthority(path string) (*x509.CertPool, error) {
	text, err := userfile.ReadText(path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM([]byte(text)) {
		return nil, fmt.Errorf("%s holds no certificate in PEM", path)
	}
	return pool, nil
}

// security requires verified TLS for a login, a named authority or port 465. Other mail
// would go in the clear if the server offered no TLS, so any certificate will do (RFC 7435).
func (s mailServer) security() []mail.Option {
	config, policy := &tls.Config{ServerName: s.host, RootCAs: s.authority}, mail.TLSMandatory
	if s.username == "" && s.authority == nil && s.port != implicitTLSPort {
		config.InsecureSkipVerify, policy = true, mail.TLSOpportunistic
	}
	return []mail.Option{mail.WithTLSConfig(config), mail.WithTLSPolicy(policy)}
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
	options := append(s.security(), transport, mail.WithPort(s.port), mail.WithTimeout(sendTimeout))
	if s.username != "" {
		options = append(options, mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithUsername(s.username), mail.WithPassword(s.password))
	}
	client, err := mail.NewClient(s.host, options...)
	if err == nil {
		err = client.DialAndSendWithContext(ctx, message)
	}
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		return fmt.Errorf("%w; name the server's authority in ca_file", err)
	}
	return err
}
