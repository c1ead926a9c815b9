package fakes

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"path"
	"regexp"
	"strings"
	"time"

	"cloud.google.com/go/scheduler/apiv1/schedulerpb"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/providers/gcp"
)

// The resources of the GCP fake.
const (
	GCPProject        = "cronbridge-test"
	GCPLocation       = "europe-west1"
	GCPServiceAccount = "tick@" + GCPProject + ".iam.gserviceaccount.com"

	gcpParent = "projects/" + GCPProject + "/locations/" + GCPLocation
)

// gcpService is Cloud Scheduler's gRPC API.
type gcpService struct {
	schedulerpb.UnimplementedCloudSchedulerServer
	cloud   *Cloud
	issuer  *Issuer
	pacific *time.Location
}

func startGCP(c *Cloud) (providers.Provider, error) {
	pacific, err := time.LoadLocation("America/Los_Angeles")
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	s := &gcpService{cloud: c, issuer: NewIssuer(c.t), pacific: pacific}
	server := grpc.NewServer()
	schedulerpb.RegisterCloudSchedulerServer(server, s)
	go func() { _ = server.Serve(listener) }()
	c.t.Cleanup(server.Stop)

	address, keys := listener.Addr().String(), s.issuer.Keys.URL
	c.Flags = []string{
		"--gcp-project", GCPProject, "--gcp-location", GCPLocation, "--gcp-service-account", GCPServiceAccount,
		"--public-url", c.options.URL, "--gcp-emulator", address, "--gcp-keys-url", keys,
	}
	c.plant = func(name string) timer {
		return &gcpJob{service: s, job: &schedulerpb.Job{Name: gcpParent + "/jobs/" + name}}
	}
	provider, err := gcp.New(
		gcp.Config{Project: GCPProject, Location: GCPLocation, ServiceAccount: GCPServiceAccount, URL: c.options.URL, KeysURL: keys, Now: c.now},
		option.WithEndpoint(address), option.WithoutAuthentication(),
		option.WithGRPCDialOption(grpc.WithTransportCredentials(insecure.NewCredentials())))
	if err != nil {
		return nil, err
	}
	c.t.Cleanup(func() { _ = provider.Close() })
	return provider, nil
}

func (s *gcpService) CreateJob(_ context.Context, request *schedulerpb.CreateJobRequest) (*schedulerpb.Job, error) {
	job := request.GetJob()
	if request.GetParent() != gcpParent {
		return nil, gcpError(missing)
	}
	cron, err := parseUnixCron(job.GetSchedule(), job.GetTimeZone())
	if err != nil || job.GetTimeZone() == "EST" || cron.next(s.cloud.now()).IsZero() {
		return nil, status.Errorf(codes.InvalidArgument, "The provided schedule or timezone are invalid. [%v]", err)
	}
	addJobDefaults(job)
	if problem := jobProblem(job); problem != "" {
		return nil, status.Error(codes.InvalidArgument, problem)
	}
	return job, gcpError(s.cloud.create(path.Base(job.GetName()), &gcpJob{service: s, job: proto.CloneOf(job), cron: cron}))
}

func addJobDefaults(job *schedulerpb.Job) {
	job.State = schedulerpb.Job_ENABLED
	job.AttemptDeadline = cmp.Or(job.GetAttemptDeadline(), durationpb.New(3*time.Minute))
	if retries := job.GetRetryConfig(); retries != nil {
		retries.MaxRetryDuration = cmp.Or(retries.GetMaxRetryDuration(), durationpb.New(0))
		retries.MinBackoffDuration = cmp.Or(retries.GetMinBackoffDuration(), durationpb.New(5*time.Second))
		retries.MaxBackoffDuration = cmp.Or(retries.GetMaxBackoffDuration(), durationpb.New(time.Hour))
		retries.MaxDoublings = cmp.Or(retries.GetMaxDoublings(), 5)
	}
	if headers := job.GetHttpTarget().GetHeaders(); headers != nil {
		headers["User-Agent"] = "Google-Cloud-Scheduler"
	}
}

func jobProblem(job *schedulerpb.Job) string {
	deadline, target := job.GetAttemptDeadline().AsDuration(), job.GetHttpTarget()
	switch {
	case !regexp.MustCompile(`^` + gcpParent + `/jobs/[\w-]{1,500}$`).MatchString(job.GetName()):
		return "The job's name is not valid."
	case deadline < 15*time.Second || deadline > 30*time.Minute:
		return "The attempt deadline must be between 15 seconds and 30 minutes."
	case job.GetRetryConfig().GetRetryCount() > 5:
		return "The retry count must be at most 5."
	case target.GetHttpMethod() != schedulerpb.HttpMethod_POST || !strings.HasPrefix(target.GetUri(), "http"):
		return "The fake takes only an HTTP target that posts."
	case !strings.Contains(target.GetOidcToken().GetServiceAccountEmail(), "@"+GCPProject+"."):
		return "The service account must be in the job's project."
	default:
		return ""
	}
}

func (s *gcpService) GetJob(_ context.Context, request *schedulerpb.GetJobRequest) (*schedulerpb.Job, error) {
	var job *schedulerpb.Job
	fault := s.cloud.read(jobID(request.GetName()), func(t timer) { job = proto.CloneOf(t.(*gcpJob).job) })
	return job, gcpError(fault)
}

func (s *gcpService) DeleteJob(_ context.Context, request *schedulerpb.DeleteJobRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, gcpError(s.cloud.delete(jobID(request.GetName())))
}

func (s *gcpService) ListJobs(_ context.Context, request *schedulerpb.ListJobsRequest) (*schedulerpb.ListJobsResponse, error) {
	if request.GetParent() != gcpParent {
		return nil, gcpError(missing)
	}
	page := &schedulerpb.ListJobsResponse{}
	var fault Fault
	page.NextPageToken, fault = s.cloud.list("", request.GetPageToken(), func(t timer) {
		page.Jobs = append(page.Jobs, proto.CloneOf(t.(*gcpJob).job))
	})
	return page, gcpError(fault)
}

func jobID(resource string) string {
	return strings.TrimPrefix(resource, gcpParent+"/jobs/")
}

func gcpError(fault Fault) error {
	return map[Fault]error{
		Unauthenticated: status.Error(codes.Unauthenticated, "Request had invalid authentication credentials."),
		Denied:          status.Error(codes.PermissionDenied, "The principal lacks an IAM permission."),
		Quota:           status.Error(codes.ResourceExhausted, "The quota of jobs is used up."),
		Throttled:       status.Error(codes.ResourceExhausted, "Quota exceeded for requests per minute."),
		Outage:          status.Error(codes.Unavailable, "The service is currently unavailable."),
		exists:          status.Error(codes.AlreadyExists, "The job already exists."),
		missing:         status.Error(codes.NotFound, "Not found."),
	}[fault]
}

type gcpJob struct {
	service *gcpService
	job     *schedulerpb.Job
	cron    *calendar
}

func (j *gcpJob) next(after time.Time) time.Time { return j.cron.next(after) }
func (j *gcpJob) enabled() bool                  { return j.job.GetState() == schedulerpb.Job_ENABLED }
func (j *gcpJob) disable()                       { j.job.State = schedulerpb.Job_PAUSED }

func (j *gcpJob) retime() {
	j.job.Schedule = "44 4 4 4 *"
	j.cron, _ = parseUnixCron(j.job.GetSchedule(), j.job.GetTimeZone())
}

func (j *gcpJob) callback(tick time.Time, _ string) *http.Request {
	target := j.job.GetHttpTarget()
	request := post(target.GetUri(), target.GetBody(), target.GetHeaders())
	if request == nil {
		return nil
	}
	// The spellings seen in production, one after another.
	spellings := []time.Time{
		tick.UTC(),
		tick.In(j.service.pacific),
		tick.Add(510855 * time.Microsecond).In(j.service.pacific),
		tick.Add(5199743 * time.Microsecond).UTC(),
	}
	turn := (tick.Minute() + tick.Hour() + tick.YearDay()) % len(spellings)
	oidc := target.GetOidcToken()
	claims := GoogleClaims(oidc.GetServiceAccountEmail(), cmp.Or(oidc.GetAudience(), target.GetUri()), j.service.cloud.now())
	request.Header.Set("Authorization", "Bearer "+j.service.issuer.Sign(claims))
	request.Header.Set("X-CloudScheduler", "true")
	request.Header.Set("X-CloudScheduler-JobName", jobID(j.job.GetName()))
	request.Header.Set("X-CloudScheduler-ScheduleTime", spellings[turn].Format(time.RFC3339Nano))
	return request
}

// retry takes every failure alike, and ignores Retry-After.
func (j *gcpJob) retry(failed Delivery) (time.Duration, bool) {
	config := j.job.GetRetryConfig()
	pause := doubling(failed.Attempt, config.GetMinBackoffDuration().AsDuration(), config.GetMaxBackoffDuration().AsDuration())
	return pause, failed.Attempt <= int(config.GetRetryCount())
}
